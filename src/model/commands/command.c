#include "model/commands/command.h"

#include <string.h>

#define ELLIPSIS " …"

enum {
    MOST_ARGUMENTS = 128,
    ELLIPSIS_COLUMNS = 2
};

typedef struct {
    Span text;
    bool telling, dropped;
    size_t shared; /* for an argument that differs: the bytes of leading folders that the others
                      share */
} Argument;

/* "python3.11" is a python; "python-config" is not. */
static bool is_interpreter(Span name)
{
    static const char *const interpreters[] = {"python", "pypy", "ipython", "julia", "node", "perl",
                                               "ruby",   "lua",  "Rscript", "bash",  "sh",   "zsh"};
    while (name.length && strchr("0123456789.", name.start[name.length - 1]))
        name.length--;
    TABLE_EACH (interpreter, interpreters)
        if (span_is(name, *interpreter))
            return true;
    return false;
}

Span command_program(const char **command)
{
    Span word;
    text_next_token(command, " ", &word);
    bool is_title = memmem(word.start, word.length, "::", 2); /* such as ray::Trainer.step */
    Span program = is_title ? word : span_basename(word);
    if (!is_interpreter(program))
        return program;

    for (const char *cursor = *command; text_next_token(&cursor, " ", &word);) {
        if (span_is(word, "-c") || span_is(word, "-e") || span_is(word, "-"))
            break; /* the program is on the command line or on stdin, and has no name */
        if (span_is(word, "-X") || span_is(word, "-W")) {
            text_next_token(&cursor, " ", &word);
        } else if (word.start[0] != '-') {
            *command = cursor;
            return span_basename(word);
        }
    }
    return program;
}

Span process_program(const Process *process)
{
    const char *command = value_text_or(process->command, NULL);
    return command ? command_program(&command)
                   : span_of(value_text_or(process->name, "unresolved"));
}

/* Where a program's path starts to differ from another's of the same name: "baseline/train.py". */
static const char *distinct_start(const char *command, Span program, const char *other, Span theirs)
{
    const char *ours = program.start;
    const char *same = theirs.start;
    while (ours > command && same > other && ours[-1] == same[-1] && ours[-1] != ' ') {
        ours--;
        same--;
    }
    if (ours == command || same == other || ours[-1] == ' ' || same[-1] == ' ')
        return program.start; /* one path ends the other, so they may well be the same file */
    do
        ours--;
    while (ours > command && ours[-1] != '/' && ours[-1] != ' ');
    return ours;
}

static size_t shared_folders(Span ours, Span theirs)
{
    size_t shared = 0;
    for (size_t i = 0; i < MIN(ours.length, theirs.length) && ours.start[i] == theirs.start[i]; i++)
        if (ours.start[i] == '/')
            shared = i;
    return shared;
}

/* Marks the first argument in which another run of the same program differs, and its flag. */
static void mark_difference(Argument *arguments, size_t count, const char *other_arguments)
{
    for (size_t i = 0; i < count; i++) {
        Argument *argument = &arguments[i];
        Span theirs;
        text_next_token(&other_arguments, " ", &theirs);
        if (span_equal(argument->text, theirs))
            continue;
        size_t shared = shared_folders(argument->text, theirs);
        argument->shared = argument->telling ? MIN(argument->shared, shared) : shared;
        argument->telling = true;
        if (i && arguments[i - 1].text.start[0] == '-' && argument->text.start[0] != '-')
            arguments[i - 1].telling = true;
        return;
    }
}

/* The columns needed to show everything up to the last telling argument. */
static size_t width_through_telling(const Argument *arguments, size_t count)
{
    size_t width = 0;
    size_t needed = 0;
    for (size_t i = 0; i < count; i++) {
        if (!arguments[i].dropped)
            width += 1 + arguments[i].text.length;
        else if (!i || !arguments[i - 1].dropped)
            width += ELLIPSIS_COLUMNS;
        if (arguments[i].telling)
            needed = width;
    }
    return needed;
}

/* Drops arguments from the right, and never keeps a value without its flag. The caller cuts what is
 * still too long.
 */
static void make_room(Argument *arguments, size_t count, size_t room)
{
    while (count && !arguments[count - 1].telling)
        count--;
    for (size_t i = count; i-- > 0;) {
        bool lost_its_value = i + 1 < count && arguments[i + 1].dropped &&
                              arguments[i].text.start[0] == '-' &&
                              arguments[i + 1].text.start[0] != '-';
        if (!lost_its_value && width_through_telling(arguments, count) + 1 <= room)
            return;
        arguments[i].dropped = !arguments[i].telling;
    }
}

static void add_arguments(Buffer *out, const Argument *arguments, size_t count, bool drops_folders)
{
    for (size_t i = 0; i < count; i++) {
        const Argument *argument = &arguments[i];
        size_t skipped = drops_folders ? argument->shared : 0;
        if (!argument->dropped) {
            buffer_add_text(out, skipped ? ELLIPSIS : " ");
            buffer_add(out, argument->text.start + skipped, argument->text.length - skipped);
        } else if (!i || !arguments[i - 1].dropped) {
            buffer_add_text(out, ELLIPSIS);
        }
    }
}

void command_shorten(Buffer *out, const char *command, size_t room, const char *const *others,
                     size_t other_count)
{
    const char *rest = command;
    Span program = command_program(&rest);
    Argument arguments[MOST_ARGUMENTS];
    size_t count = 0;
    for (Span word; count < MOST_ARGUMENTS && text_next_token(&rest, " ", &word);)
        arguments[count++] = (Argument){.text = word};

    const char *start = program.start;
    for (size_t i = 0; i < other_count; i++) {
        const char *other_rest = others[i];
        Span theirs = text_equal(others[i], command) ? (Span){0} : command_program(&other_rest);
        if (!theirs.length || !span_equal(theirs, program))
            continue;
        const char *distinct = distinct_start(command, program, others[i], theirs);
        start = MIN(start, distinct);
        if (distinct == program.start)
            mark_difference(arguments, count, other_rest);
    }

    size_t name_length = (size_t)(program.start + program.length - start);
    room -= MIN(room, name_length);
    if (strlen(program.start + program.length) > room)
        make_room(arguments, count, room);
    buffer_add(out, start, name_length);
    add_arguments(out, arguments, count, width_through_telling(arguments, count) > room);
    buffer_add_text(out, rest);
}

Span process_job_title(const Process *process)
{
    if (value_known(process->job_name) || value_known(process->task))
        return span_of(value_text_or(process->job_name, process->task.text));
    return value_true(process->resolved) ? process_program(process) : span_of("");
}
