/* Shell completions, written from the tables of commands and options so that they cannot drift. */
#include "cli/command.h"

#define EACH_COMMAND(command) for (const Command *const *command = commands; *command; command++)

static bool has_option(const Command *command, const Option *option)
{
    return options_include(command->options, option);
}

static void add_choices(Buffer *out, const char *choices)
{
    for (Span choice; choices && text_next_token(&choices, "|", &choice);)
        buffer_printf(out, "%.*s ", (int)choice.length, choice.start);
}

/* Calls `add` for each name of each flag that a command has in place of options. */
static void add_flags(Buffer *out, const Command *command,
                      void (*add)(Buffer *, const Command *, const Flag *, Span name))
{
    for (const Flag *flag = command->flags; flag && flag->names; flag++) {
        const char *names = flag->names;
        for (Span name; text_next_token(&names, " ", &name);)
            add(out, command, flag, name);
    }
}

static void add_command_names(Buffer *out, const char *separator)
{
    for (const Command *const *command = commands + 1; *command; command++)
        buffer_printf(out, "%s%s", (*command)->name, command[1] ? separator : "");
}

static bool has_values(const Option *option)
{
    return option->kind == TAKES_CHOICE || option->offset == offsetof(Options, columns) ||
           option->offset == offsetof(Options, sort);
}

static void add_values(Buffer *out, const Option *option)
{
    if (option->kind == TAKES_CHOICE)
        add_choices(out, option->argument);
    else if (has_values(option))
        METRIC_EACH (metric, &process_scope)
            buffer_printf(out, "%s ", metric->key);
}

/* For use between single quotes, and for zsh also between brackets. */
static void add_description(Buffer *out, const char *text)
{
    for (; *text; text++)
        if (!strchr("'[]:\\", *text))
            buffer_add_char(out, *text);
}

static void add_flag_name(Buffer *out, const Command *command, const Flag *flag, Span name)
{
    (void)command, (void)flag;
    buffer_printf(out, "%.*s ", (int)name.length, name.start);
}

/* Commands give one name to different options, so a rule names its command, or "*" for any. */
static void add_bash_values(Buffer *out, const char *command, const Option *option)
{
    buffer_printf(out, "        %s:--%s", command, option->name);
    if (option->letter)
        buffer_printf(out, "|%s:-%c", command, option->letter);
    buffer_add_text(out, ") words='");
    add_values(out, option);
    buffer_add_text(out, "';;\n");
}

static void write_bash(Buffer *out)
{
    buffer_add_text(
        out, "_warptop() {\n    local word command= words=\n"
             "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n        case $word in ");
    add_command_names(out, "|");
    buffer_add_text(out, ") command=$word; break;; esac\n    done\n    case $command in\n");
    EACH_COMMAND (command) {
        buffer_printf(out, "        '%s') words='", (*command)->name);
        TABLE_EACH (option, option_table)
            if (has_option(*command, option))
                buffer_printf(out, "--%s ", option->name);
        add_flags(out, *command, add_flag_name);
        add_choices(out, (*command)->operand);
        if (command == commands)
            add_command_names(out, " ");
        buffer_add_text(out, "';;\n");
    }
    buffer_add_text(out, "    esac\n    case $command:${COMP_WORDS[COMP_CWORD-1]} in\n"
                         "        *:-u|*:--user) words=$(compgen -u);;\n");
    EACH_COMMAND (command)
        TABLE_EACH (option, option_table)
            if (has_values(option) && has_option(*command, option))
                add_bash_values(out, (*command)->name, option);
    TABLE_EACH (option, option_table)
        if (option->kind != TAKES_NOTHING)
            add_bash_values(out, "*", option);
    buffer_add_text(out, "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- "
                         "\"${COMP_WORDS[COMP_CWORD]}\")\n"
                         "}\ncomplete -o default -F _warptop warptop\n");
}

static void add_zsh_option(Buffer *out, const Option *option)
{
    buffer_printf(out, option->letter ? " \\\n        {--%s,-%c}'[" : " \\\n        --%s'[",
                  option->name, option->letter);
    add_description(out, option->help);
    buffer_add_text(out, option->kind == TAKES_NOTHING ? "]'" : "]:value:(");
    add_values(out, option);
    buffer_add_text(out, option->kind == TAKES_NOTHING ? "" : ")'");
}

static void add_zsh_flag(Buffer *out, const Command *command, const Flag *flag, Span name)
{
    (void)command;
    buffer_printf(out, " \\\n        %.*s'[", (int)name.length, name.start);
    add_description(out, flag->help);
    buffer_add_text(out, "]'");
}

static void write_zsh(Buffer *out)
{
    buffer_add_text(out, "#compdef warptop\nlocal command=${words[(r)(");
    add_command_names(out, "|");
    buffer_add_text(out, ")]}\ncase $command in\n");
    EACH_COMMAND (command) {
        buffer_printf(out, "    '%s') _arguments -s '1:command:(", (*command)->name);
        add_command_names(out, " ");
        buffer_add_text(out, ")'");
        if ((*command)->operands != OPERANDS_NONE)
            buffer_add_text(out, " '*:file:_files'");
        if ((*command)->operand) {
            buffer_add_text(out, " '2:operand:(");
            add_choices(out, (*command)->operand);
            buffer_add_text(out, ")'");
        }
        TABLE_EACH (option, option_table)
            if (has_option(*command, option))
                add_zsh_option(out, option);
        add_flags(out, *command, add_zsh_flag);
        buffer_add_text(out, ";;\n");
    }
    buffer_add_text(out, "esac\n");
}

static void begin_fish_rule(Buffer *out, const Command *command)
{
    bool is_top = command == commands[0];
    buffer_printf(out, "complete -c warptop -n '%s__fish_seen_subcommand_from %s",
                  is_top ? "not " : "", command->name);
    if (is_top)
        add_command_names(out, " ");
    buffer_add_text(out, "'");
}

static void end_fish_rule(Buffer *out, const char *description)
{
    buffer_add_text(out, "' -d '");
    add_description(out, description);
    buffer_add_text(out, "'\n");
}

static void add_fish_flag(Buffer *out, const Command *command, const Flag *flag, Span name)
{
    int dashes = span_starts_with(name, "--") ? 2 : 1;
    begin_fish_rule(out, command);
    buffer_printf(out, " %s %.*s -a '", dashes == 2 ? "-l" : "-o", (int)name.length - dashes,
                  name.start + dashes);
    end_fish_rule(out, flag->help);
}

static void write_fish(Buffer *out)
{
    buffer_add_text(out, "complete -c warptop -f\n");
    EACH_COMMAND (command) {
        if (command != commands) {
            begin_fish_rule(out, commands[0]);
            buffer_printf(out, " -a '%s", (*command)->name);
            end_fish_rule(out, (*command)->summary);
        }
        if ((*command)->operands != OPERANDS_NONE) {
            begin_fish_rule(out, *command);
            buffer_add_text(out, " -F\n");
        }
        if ((*command)->operand) {
            begin_fish_rule(out, *command);
            buffer_add_text(out, " -a '");
            add_choices(out, (*command)->operand);
            end_fish_rule(out, "");
        }
        TABLE_EACH (option, option_table) {
            if (!has_option(*command, option))
                continue;
            begin_fish_rule(out, *command);
            buffer_printf(out, option->letter ? " -l %s -s %c" : " -l %s", option->name,
                          option->letter);
            buffer_add_text(out, option->kind == TAKES_NOTHING ? " -a '" : " -x -a '");
            add_values(out, option);
            end_fish_rule(out, option->help);
        }
        add_flags(out, *command, add_fish_flag);
    }
}

void command_write_link_completion(Buffer *out, const Command *command, const char *shell)
{
    const char *name = command->link_name;
    if (text_equal(shell, "zsh")) {
        buffer_printf(out, "#compdef %s\n_arguments -s", name);
        add_flags(out, command, add_zsh_flag);
        buffer_add_char(out, '\n');
    } else if (text_equal(shell, "tcsh")) {
        buffer_printf(out, "complete %s 'p/*/(", name);
        add_flags(out, command, add_flag_name);
        buffer_add_text(out, ")/'\n");
    } else {
        buffer_add_text(out, "complete -W '");
        add_flags(out, command, add_flag_name);
        buffer_printf(out, "' %s\n", name);
    }
}

static ErrorKind run_completions(const Options *options, Error *error)
{
    if (!options->operand_count) {
        error_set(error, ERROR_USAGE, "name the shell: bash, zsh or fish");
        return error->kind;
    }
    const char *shell = options->operands[0];
    Buffer text = {0};
    (text_equal(shell, "bash")  ? write_bash
     : text_equal(shell, "zsh") ? write_zsh
                                : write_fish)(&text);
    console_write(&text, error);
    buffer_free(&text);
    return error->kind;
}

const Command completions_command = {
    .name = "completions",
    .summary = "A shell's completion script, as 'make install' installs it.",
    .options = OPTIONS(OPTION_HELP),
    .operand = "bash|zsh|fish",
    .examples = "source <(warptop completions bash)\n",
    .run = run_completions,
};
