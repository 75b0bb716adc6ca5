#include "cli/options.h"

#include "os/clock.h"
#include "os/encoding.h"
#include "os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <unistd.h>

#define LONGEST_SECONDS (366 * 86400.0)
#define IN(member) offsetof(Options, member)

enum {
    FIRST_LONG_CODE = 256
};

const Option option_table[OPTION_ID_COUNT] = {
#define OPTION(id, ...) {__VA_ARGS__},
#include "cli/options.def"
};

bool options_include(const OptionId *list, const Option *option)
{
    OptionId id = (OptionId)(option - option_table);
    while (list && *list != id && *list != OPTION_ID_COUNT)
        list++;
    return list && (*list == id || id == OPTION_HELP || id == OPTION_VERSION);
}

static bool consumes_next_word(const char *word)
{
    TABLE_EACH (option, option_table) {
        bool named = word[1] == '-' ? text_equal(word + 2, option->name)
                                    : option->letter && word[1] == option->letter && !word[2];
        if (named)
            return option->kind != TAKES_NOTHING;
    }
    return false;
}

int options_find_command(int argc, char **argv)
{
    for (int i = 1; i < argc; i += 1 + consumes_next_word(argv[i]))
        if (argv[i][0] != '-')
            return i;
    return 0;
}

#define LIST_SEPARATORS ", \n"

static bool add_to_list(Buffer *list, const char *text)
{
    size_t before = list->length;
    for (Span entry; text_next_token(&text, LIST_SEPARATORS, &entry);)
        buffer_printf(list, "%s%.*s", list->length ? "," : "", (int)entry.length, entry.start);
    return list->length > before;
}

static bool add_pids(PidList *pids, const char *text)
{
    size_t before = pids->count;
    int pid;
    for (Span entry; text_next_token(&text, LIST_SEPARATORS, &entry);)
        if (!parse_index(entry, &pid) || !pid || !ARRAY_ADD(*pids, pid))
            return false;
    return pids->count > before;
}

static bool add_text(Texts *texts, char *text, bool is_secret)
{
    char *copy = *text ? strdup(text) : NULL;
    if (is_secret)
        memset(text, '*', strlen(text));
    if (copy && ARRAY_ADD(*texts, copy))
        return true;
    free(copy);
    return false;
}

static bool store(Options *options, const Option *option, char *text)
{
    void *field = (char *)options + option->offset;
    switch (option->kind) {
    case TAKES_NOTHING:
        return true;
    case TAKES_TEXT:
        *(const char **)field = text;
        return *text;
    case TAKES_TEXTS:
    case TAKES_SECRETS:
        return add_text(field, text, option->kind == TAKES_SECRETS);
    case TAKES_LIST:
        return add_to_list(field, text);
    case TAKES_PIDS:
        return add_pids(field, text);
    case TAKES_CHOICE:
        *(int *)field = text_position(option->argument, "|", text);
        return *(int *)field >= 0;
    case TAKES_COUNT:
        return parse_index(span_of(text), field) && *(int *)field >= option->least;
    case TAKES_SECONDS:
        return parse_seconds(text, field) && *(double *)field >= option->least &&
               *(double *)field <= LONGEST_SECONDS;
    case TAKES_BYTES:
        return parse_bytes(text, field) && *(double *)field >= option->least;
    case TAKES_TIME:
        return time_parse(text, clock_unix(), field);
    }
    return false;
}

static bool reject_value(const Option *option, const char *text, Error *error)
{
    static const char *const wanted[] = {
        [TAKES_TEXT] = "a name",
        [TAKES_TEXTS] = "a text",
        [TAKES_SECRETS] = "a URL",
        [TAKES_LIST] = "a list with commas between its entries",
        [TAKES_PIDS] = "process ids with commas between them",
        [TAKES_BYTES] = "a size with its unit, such as 500M or 20G",
        [TAKES_TIME] = ("a time such as " TIME_EXAMPLES),
    };
    if (option->kind == TAKES_BYTES && parse_bytes(text, &(double){0}))
        return error_set(error, ERROR_USAGE,
                         "--%s takes a size with its unit, from %s up, not '%s'", option->name,
                         format_bytes(option->least).text, text);
    if (option->kind == TAKES_COUNT)
        return error_set(error, ERROR_USAGE, "--%s takes a whole number from %g up, not '%s'",
                         option->name, option->least, text);
    if (option->kind == TAKES_SECONDS)
        return error_set(
            error, ERROR_USAGE,
            "--%s takes a time from %g seconds to a year, such as 0.5, 30s or 5m, not '%s'",
            option->name, option->least, text);
    return error_set(error, ERROR_USAGE, "--%s takes %s, not '%s'", option->name,
                     option->kind == TAKES_CHOICE ? option->argument : wanted[option->kind], text);
}

static const Option *option_for_code(int code, const OptionId *allowed)
{
    TABLE_EACH (option, option_table)
        if (code && options_include(allowed, option) &&
            (code == option->letter || code == FIRST_LONG_CODE + (option - option_table)))
            return option;
    return NULL;
}

/* `code` is what getopt returned, and `word` the argument that it stopped after. */
static bool reject_option(int code, const char *word, const OptionId *allowed, const char *command,
                          Error *error)
{
    const Option *option = option_for_code(optopt, allowed);
    if (option)
        return error_set(error, ERROR_USAGE, "--%s %s", option->name,
                         code == ':' ? "needs a value" : "takes no value");
    char letter[] = {'-', (char)optopt, '\0'};
    word = optopt ? letter : word; /* and what follows an equals sign may be a secret */
    return error_set(error, ERROR_USAGE, "unknown option '%.*s'; see '%s --help'",
                     (int)strcspn(word, "="), word, command);
}

bool options_read_input(const char *path, Buffer *contents, size_t limit, Error *error)
{
    bool is_stdin = text_equal(path, "-");
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    int failure = fd < 0 ? errno : 0;
    while (!failure)
        failure = contents->length > limit ? EFBIG : io_read_more(fd, contents);
    if (fd >= 0 && !is_stdin)
        close(fd);
    encoding_decode(contents);
    return failure == EPIPE ||
           error_set(error, ERROR_USAGE, "cannot read %s: %s", path, strerror(failure));
}

static bool read_token(const char *path, Token *token, Error *error)
{
    Buffer contents = {0};
    if (options_read_input(path, &contents, 4 * sizeof *token, error) &&
        !token_parse(token, (Span){contents.data, contents.length}))
        error_set(error, ERROR_USAGE,
                  "%s must hold one token: a word of up to %zu printable ASCII characters", path,
                  sizeof *token - 1);
    buffer_free(&contents);
    return !error->kind;
}

static bool read_ignored(Options *options, Error *error)
{
    const char *cursor = buffer_text(&options->ignore);
    for (Span name; text_next_token(&cursor, ",", &name);) {
        size_t kind = unit_position_of(unit_get(UNIT_FINDING_KIND), name);
        if (kind < FINDING_KIND_COUNT) {
            options->ignored |= 1U << kind;
            continue;
        }
        Buffer kinds = {0};
        unit_add_flag_names(&kinds, UNIT_FINDING_KIND, (1U << FINDING_KIND_COUNT) - 1, ", ");
        error_set(error, ERROR_USAGE, "--ignore takes kinds of finding, not '%.*s'. They are %s",
                  (int)name.length, name.start, buffer_text(&kinds));
        buffer_free(&kinds);
        return false;
    }
    return true;
}

/* Abbreviations that worked before a later option began like them, and so must go on working. */
static const struct {
    const char *name;
    OptionId id, later;
} abbreviations[] = {
    {"f", OPTION_FORCE, OPTION_FAIL_IF},       {"i", OPTION_INTERVAL, OPTION_IGNORE},
    {"i", OPTION_LOG_INTERVAL, OPTION_IGNORE}, {"u", OPTION_USER, OPTION_UNTIL},
    {"v", OPTION_VERSION, OPTION_VENDOR},      {"ve", OPTION_VERSION, OPTION_VENDOR},
};

/* What getopt needs to know of a command's options. */
typedef struct {
    struct option longs[OPTION_ID_COUNT + COUNT_OF(abbreviations) + 1];
    char shorts[2 * OPTION_ID_COUNT + 3];
} Syntax;

static struct option long_option(const char *name, OptionId id)
{
    return (struct option){name, option_table[id].kind != TAKES_NOTHING, NULL,
                           FIRST_LONG_CODE + (int)id};
}

static Syntax syntax_of(const OptionId *allowed)
{
    Syntax syntax = {.shorts = "+:"};
    struct option *next_long = syntax.longs;
    char *next_short = syntax.shorts + 2;
    TABLE_EACH (option, option_table) {
        if (!options_include(allowed, option))
            continue;
        *next_long++ = long_option(option->name, (OptionId)(option - option_table));
        if (option->letter)
            *next_short++ = option->letter;
        if (option->letter && option->kind != TAKES_NOTHING)
            *next_short++ = ':';
    }
    TABLE_EACH (abbreviation, abbreviations)
        if (options_include(allowed, &option_table[abbreviation->id]) &&
            options_include(allowed, &option_table[abbreviation->later]))
            *next_long++ = long_option(abbreviation->name, abbreviation->id);
    return syntax;
}

bool options_parse(Options *options, int argc, char **argv, const OptionId *allowed,
                   bool stops_at_operand, const char *command, Error *error)
{
    Syntax syntax = syntax_of(allowed);
    const char *shorts = syntax.shorts + !stops_at_operand;
    *options = (Options){
        .interval = 1, .number = 1, .max_processes = 256, .notify_level = SEVERITY_WARNING};
    for (int code; (code = getopt_long(argc, argv, shorts, syntax.longs, NULL)) != -1;) {
        const Option *option = option_for_code(code, allowed);
        if (!option)
            return reject_option(code, argv[optind - 1], allowed, command, error);
        if (option == &option_table[OPTION_HOSTFILE] && options->hostfile)
            return error_set(error, ERROR_USAGE, "give one --hostfile; it may be <(cat FILE...)");
        if (!store(options, option, optarg))
            return reject_value(option, optarg, error);
        options->given[option - option_table] = true;
    }
    options->operands = argv + optind;
    options->operand_count = argc - optind;
    if (options->range.since > range_end(options->range))
        return error_set(error, ERROR_USAGE, "--since is later than --until");
    return read_ignored(options, error) &&
           vendors_parse(options->vendor_names.data, "--vendor", &options->vendors, error) &&
           (!options->token_file || read_token(options->token_file, &options->token, error));
}

ExtraRows options_rows(const Options *options)
{
    return (options->given[OPTION_TREE] ? ROWS_ANCESTORS : 0) |
           (options->given[OPTION_ALL] ? ROWS_DESCENDANTS | ROWS_HOLDERS : 0);
}

Filter options_filter(const Options *options)
{
    /* Here, other vendors' GPUs are not even read. */
    bool is_local = !options_name_hosts(options) && !options->given[OPTION_DEMO];
    return (Filter){
        .gpus = options->gpus.data,
        .visible = options->given[OPTION_VISIBLE] ? visibility_read(getenv) : (Visibility){0},
        .vendors = is_local || options->vendors == VENDORS_ALL ? 0 : options->vendors,
        .users = options->users.data,
        .pids = options->pids.count ? &options->pids : NULL,
        .jobs = options->jobs.data,
        .ignored = options->ignored,
    };
}

Output options_output(const Options *options)
{
    return output_inspect(STDOUT_FILENO, (ColorChoice)options->color, options->given[OPTION_ASCII]);
}

FileRules options_file_rules(const Options *options)
{
    return (FileRules){options->given[OPTION_FORCE], options->operands, options->operand_count};
}

void options_free(Options *options)
{
    ARRAY_FREE(options->pids);
    TABLE_EACH (option, option_table) {
        void *field = (char *)options + option->offset;
        if (option->kind == TAKES_LIST)
            buffer_free(field);
        if (option->kind != TAKES_TEXTS && option->kind != TAKES_SECRETS)
            continue;
        Texts *texts = field;
        ARRAY_EACH (text, *texts)
            free(*text);
        ARRAY_FREE(*texts);
    }
}
