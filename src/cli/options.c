#include "cli/options.h"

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
    [OPTION_OUTPUT] = {"output", 'o',
                       "Record to this file; %h is the host, %r the rank and %p the pid",
                       TAKES_TEXT, "FILE", IN(output)},
    [OPTION_SUMMARY] = {"summary", 0, "Write the summary as JSON", TAKES_TEXT, "FILE", IN(summary)},
    [OPTION_HTML] = {"html", 0, "Write the report as one self-contained page", TAKES_TEXT, "FILE",
                     IN(html)},
    [OPTION_FORCE] = {"force", 0, "Overwrite files that exist"},
    [OPTION_QUIET] = {"quiet", 'q', "Print no summary"},
    [OPTION_DURATION] = {"duration", 0, "Stop after this long, such as 90s or 12h", TAKES_SECONDS,
                         "TIME", IN(duration), 0.01},
    [OPTION_ROTATE_SIZE] = {"rotate-size", 0, "Begin a new, numbered file at this size",
                            TAKES_BYTES, "SIZE", IN(rotate_size), KIB},
    [OPTION_ROTATE_TIME] = {"rotate-time", 0, "Begin a new, numbered file after this long",
                            TAKES_SECONDS, "TIME", IN(rotate_time), 0.01},
    [OPTION_KEEP] = {"keep", 0, "Delete the oldest numbered files beyond this many", TAKES_COUNT,
                     "N", IN(keep), 1},
    [OPTION_EXPORT_FORMAT] = {"format", 0, "What to write (default csv)", TAKES_CHOICE,
                              "csv|jsonl|trace", IN(export_format)},
    [OPTION_TABLE] = {"table", 0, "Whose rows to write (default gpus); a trace has both",
                      TAKES_CHOICE, "gpus|processes", IN(table)},
    [OPTION_LOG_INTERVAL] =
        {"interval", 'd',
         "Time between the samples of an nvidia-smi log, in place of its own times", TAKES_SECONDS,
         "SECONDS", IN(interval), 0.001},
    [OPTION_JSON] = {"json", 0, "Print JSON"},
    [OPTION_WATCH] = {"watch", 'w', "Print again at every interval"},
    [OPTION_COLUMNS] = {"columns", 'o', "The columns to show, by key or title", TAKES_LIST, "COLS",
                        IN(columns)},
    [OPTION_SORT] = {"sort", 0, "Sort by a column; +COL ascends and -COL descends", TAKES_TEXT,
                     "COL", IN(sort)},
    [OPTION_TREE] = {"tree", 't', "Add ancestors; a table gives GPU totals per branch"},
    [OPTION_ALL] = {"all", 'a', "Add descendants, and whoever holds a GPU device open"},
    [OPTION_FULL] = {"full", 'f', "Do not shorten or cut commands"},
    [OPTION_FORMAT] = {"format", 0, "How to print", TAKES_CHOICE, "table|csv|json", IN(format)},
    [OPTION_NO_HEADER] = {"no-header", 0, "Leave out the line of titles"},
    [OPTION_COUNT] = {"count", 'c', "Stop after this many snapshots", TAKES_COUNT, "N", IN(count),
                      1},
    [OPTION_PCIE] = {"pcie", 0,
                     "Sample PCIe traffic too, which holds the driver for 40 ms per GPU"},
    [OPTION_LISTEN] = {"listen", 0, "Where to listen (default 127.0.0.1:9101)", TAKES_TEXT,
                       "ADDR:PORT", IN(listen)},
    [OPTION_PREFIX] = {"prefix", 0, "Also answer under this path, for a proxy that leaves it on",
                       TAKES_TEXT, "PATH", IN(prefix)},
    [OPTION_ALLOW_HOST] = {"allow-host", 0,
                           "Names that a request's Host header may have, such as a proxy's",
                           TAKES_LIST, "LIST", IN(allowed_hosts)},
    [OPTION_SHOW_COMMANDS] = {"show-commands", 0,
                              "Serve processes' arguments, with secrets masked"},
    [OPTION_MAX_PROCESSES] = {"max-processes", 0,
                              "Most processes of a host that get series (default 256); 0 for none",
                              TAKES_COUNT, "N", IN(max_processes)},
    [OPTION_COMPAT] = {"compat", 0, "Add the metrics of dcgm (dcgm-exporter) or pgme, or both",
                       TAKES_LIST, "LIST", IN(compat)},
    [OPTION_NUMBER] = {"number", 'n', "How many to choose (default 1)", TAKES_COUNT, "N",
                       IN(number), 1},
    [OPTION_MIN_FREE] =
        {"min-free", 0,
         "Need this much free memory, such as 20G, and accept a GPU in use that has it",
         TAKES_BYTES, "SIZE", IN(min_free), MIB},
    [OPTION_WAIT] = {"wait", 0, "Wait until there are enough, or until --timeout"},
    [OPTION_INDICES] = {"indices", 0, "Print indices instead of UUIDs"},
    [OPTION_GPU] = {"gpu", 'g', "Only these GPUs: indices, ranges, UUIDs or bus ids", TAKES_LIST,
                    "LIST", IN(gpus)},
    [OPTION_VISIBLE] = {"visible", 0, "Only the GPUs in CUDA_VISIBLE_DEVICES"},
    [OPTION_USER] = {"user", 'u', "Only these users, by name or uid", TAKES_LIST, "LIST",
                     IN(users)},
    [OPTION_PID] = {"pid", 'p', "Only these processes and their descendants", TAKES_PIDS, "LIST",
                    IN(pids)},
    [OPTION_JOB] = {"job", 0, "Only these jobs, such as slurm:8812, 8812_3 or 77.head", TAKES_LIST,
                    "LIST", IN(jobs)},
    [OPTION_IGNORE] = {"ignore", 0, "Hide these kinds of finding, such as idle_holder", TAKES_LIST,
                       "KINDS", IN(ignore)},
    [OPTION_HOSTS] = {"hosts", 0, "Watch these ssh destinations or serve URLs, such as node[01-16]",
                      TAKES_LIST, "LIST", IN(hosts)},
    [OPTION_HOSTFILE] = {"hostfile", 0, "Watch the hosts in an MPI, Slurm, PBS or LSF host file",
                         TAKES_TEXT, "FILE", IN(hostfile)},
    [OPTION_REMOTE_COMMAND] = {"remote-command", 0,
                               "How to start warptop on the hosts (default warptop)", TAKES_TEXT,
                               "CMD", IN(remote_command)},
    [OPTION_SSH_COMMAND] = {"ssh-command", 0, "What to run in place of ssh, such as 'ssh -J login'",
                            TAKES_TEXT, "CMD", IN(ssh_command)},
    [OPTION_TOKEN_FILE] = {"token-file", 0,
                           "The bearer token that serve requires, and that URLs are sent",
                           TAKES_TEXT, "FILE", IN(token_file)},
    [OPTION_INTERVAL] = {"interval", 'd', "Time between samples (default 1)", TAKES_SECONDS,
                         "SECONDS", IN(interval), 0.01},
    [OPTION_WINDOW] = {"window", 0, "Watch this long first, to give rates and every finding",
                       TAKES_SECONDS, "SECONDS", IN(window)},
    [OPTION_TIMEOUT] = {"timeout", 0, "How long to wait for a driver or host that does not answer",
                        TAKES_SECONDS, "SECONDS", IN(timeout), 0.01},
    [OPTION_COLOR] = {"color", 0, "When to use colour; auto obeys NO_COLOR", TAKES_CHOICE,
                      "auto|always|never", IN(color)},
    [OPTION_ASCII] = {"ascii", 0, "Draw with ASCII alone"},
    [OPTION_READONLY] = {"readonly", 0, "Never signal a process"},
    [OPTION_DEMO] = {"demo", 0, "Show a made-up machine with 8 GPUs"},
    [OPTION_HELP] = {"help", 'h', "Show this help"},
    [OPTION_VERSION] = {"version", 'V', "Show the version"},
};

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

static bool add_to_list(Buffer *list, const char *text, bool pids_only)
{
    size_t before = list->length;
    int pid;
    for (Span entry; text_next_token(&text, ", \n", &entry);) {
        if (pids_only && !(parse_index(entry, &pid) && pid > 0))
            return false;
        buffer_printf(list, "%s%.*s", list->length ? "," : "", (int)entry.length, entry.start);
    }
    return list->length > before;
}

static bool store(Options *options, const Option *option, const char *text)
{
    void *field = (char *)options + option->offset;
    switch (option->kind) {
    case TAKES_NOTHING:
        return true;
    case TAKES_TEXT:
        *(const char **)field = text;
        return *text;
    case TAKES_LIST:
    case TAKES_PIDS:
        return add_to_list(field, text, option->kind == TAKES_PIDS);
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
    }
    return false;
}

static bool reject_value(const Option *option, const char *text, Error *error)
{
    static const char *const wanted[] = {
        [TAKES_TEXT] = "a name",
        [TAKES_LIST] = "a list with commas between its entries",
        [TAKES_PIDS] = "process ids with commas between them",
        [TAKES_BYTES] = "a size with its unit, such as 500M or 20G",
    };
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

static const Option *option_for_code(int code, OptionSet allowed)
{
    TABLE_EACH (option, option_table)
        if (code && (allowed >> (option - option_table) & 1) &&
            (code == option->letter || code == FIRST_LONG_CODE + (option - option_table)))
            return option;
    return NULL;
}

/* `code` is what getopt returned, and `word` the argument that it stopped after. */
static bool reject_option(int code, const char *word, OptionSet allowed, const char *command,
                          Error *error)
{
    const Option *option = option_for_code(optopt, allowed);
    if (option)
        return error_set(error, ERROR_USAGE, "--%s %s", option->name,
                         code == ':' ? "needs a value" : "takes no value");
    char letter[] = {'-', (char)optopt, '\0'};
    return error_set(error, ERROR_USAGE, "unknown option '%s'; see '%s --help'",
                     optopt ? letter : word, command);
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

bool options_parse(Options *options, int argc, char **argv, OptionSet allowed,
                   bool stops_at_operand, const char *command, Error *error)
{
    struct option longs[OPTION_ID_COUNT + 1] = {0};
    char shorts[2 * OPTION_ID_COUNT + 3] = "+:";
    struct option *next_long = longs;
    char *next_short = shorts + 2;
    for (int id = 0; id < OPTION_ID_COUNT; id++) {
        const Option *option = &option_table[id];
        bool has_value = option->kind != TAKES_NOTHING;
        if (!(allowed >> id & 1))
            continue;
        *next_long++ = (struct option){option->name, has_value, NULL, FIRST_LONG_CODE + id};
        if (option->letter)
            *next_short++ = option->letter;
        if (option->letter && has_value)
            *next_short++ = ':';
    }

    *options = (Options){.interval = 1, .number = 1, .max_processes = 256};
    for (int code;
         (code = getopt_long(argc, argv, shorts + !stops_at_operand, longs, NULL)) != -1;) {
        const Option *option = option_for_code(code, allowed);
        if (!option)
            return reject_option(code, argv[optind - 1], allowed, command, error);
        if (option == &option_table[OPTION_HOSTFILE] && options->hostfile)
            return error_set(error, ERROR_USAGE, "give one --hostfile; it may be <(cat FILE...)");
        if (!store(options, option, optarg))
            return reject_value(option, optarg, error);
        options->given |= UINT64_C(1) << (option - option_table);
    }
    options->operands = argv + optind;
    options->operand_count = argc - optind;
    return read_ignored(options, error) &&
           (!options->token_file || read_token(options->token_file, &options->token, error));
}

MetricGroups options_row_groups(const Options *options)
{
    return (options_have(options, OPT(TREE)) ? GROUP_ANCESTORS : 0) |
           (options_have(options, OPT(ALL)) ? GROUP_DESCENDANTS | GROUP_HOLDERS : 0);
}

Filter options_filter(const Options *options)
{
    return (Filter){
        .gpus = options->gpus.data,
        .visible = options_have(options, OPT(VISIBLE)) ? getenv("CUDA_VISIBLE_DEVICES") : NULL,
        .users = options->users.data,
        .pids = options->pids.data,
        .jobs = options->jobs.data,
        .ignored = options->ignored,
    };
}

void options_free(Options *options)
{
    TABLE_EACH (option, option_table)
        if (option->kind == TAKES_LIST || option->kind == TAKES_PIDS)
            buffer_free((Buffer *)((char *)options + option->offset));
}
