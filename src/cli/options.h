/* Every command-line option, described once for parsing, --help and shell completions. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "codec/token.h"
#include "model/select/filter.h"

typedef enum {
    OPTION_OUTPUT,
    OPTION_SUMMARY,
    OPTION_HTML,
    OPTION_FORCE,
    OPTION_QUIET,
    OPTION_DURATION,
    OPTION_ROTATE_SIZE,
    OPTION_ROTATE_TIME,
    OPTION_KEEP,
    OPTION_EXPORT_FORMAT,
    OPTION_TABLE,
    OPTION_LOG_INTERVAL,
    OPTION_JSON,
    OPTION_WATCH,
    OPTION_COLUMNS,
    OPTION_SORT,
    OPTION_TREE,
    OPTION_ALL,
    OPTION_FULL,
    OPTION_FORMAT,
    OPTION_NO_HEADER,
    OPTION_COUNT,
    OPTION_PCIE,
    OPTION_LISTEN,
    OPTION_PREFIX,
    OPTION_ALLOW_HOST,
    OPTION_SHOW_COMMANDS,
    OPTION_MAX_PROCESSES,
    OPTION_COMPAT,
    OPTION_NUMBER,
    OPTION_MIN_FREE,
    OPTION_WAIT,
    OPTION_INDICES,
    OPTION_GPU,
    OPTION_VISIBLE,
    OPTION_USER,
    OPTION_PID,
    OPTION_JOB,
    OPTION_IGNORE,
    OPTION_HOSTS,
    OPTION_HOSTFILE,
    OPTION_REMOTE_COMMAND,
    OPTION_SSH_COMMAND,
    OPTION_TOKEN_FILE,
    OPTION_INTERVAL,
    OPTION_WINDOW,
    OPTION_TIMEOUT,
    OPTION_COLOR,
    OPTION_ASCII,
    OPTION_READONLY,
    OPTION_DEMO,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_ID_COUNT,
} OptionId;

typedef uint64_t OptionSet;

#define OPT(name) (UINT64_C(1) << OPTION_##name)
#define OPTS_FILE_FILTERS (OPT(GPU) | OPT(USER) | OPT(PID) | OPT(JOB))
#define OPTS_FILTERS (OPTS_FILE_FILTERS | OPT(VISIBLE))
#define OPTS_HOST_LISTS (OPT(HOSTS) | OPT(HOSTFILE))
#define OPTS_HOSTS (OPTS_HOST_LISTS | OPT(REMOTE_COMMAND) | OPT(SSH_COMMAND) | OPT(TOKEN_FILE))
#define OPTS_LOOKS (OPT(COLOR) | OPT(ASCII))
#define OPTS_SOURCE (OPT(INTERVAL) | OPT(TIMEOUT) | OPT(READONLY) | OPT(DEMO))

typedef enum {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON
} OutputFormat;
typedef enum {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER
} ColorChoice;

typedef struct {
    OptionSet given; /* which is all there is to know about a flag */
    /* Lists, which grow when the option is repeated. */
    Buffer columns, gpus, users, pids, jobs, hosts, allowed_hosts, compat, ignore;
    FindingKinds ignored; /* those that `ignore` names */
    const char *sort, *output, *summary, *html, *listen, *prefix;
    const char *hostfile, *remote_command, *ssh_command, *token_file;
    Token token; /* read while parsing, so that the file may be a pipe */
    int format, color, count, number, keep, export_format, table, max_processes;
    double interval, window, timeout, min_free, duration, rotate_size, rotate_time;
    char **operands;
    int operand_count;
} Options;

typedef enum {
    TAKES_NOTHING,
    TAKES_TEXT,
    TAKES_LIST,
    TAKES_PIDS,
    TAKES_CHOICE,
    TAKES_COUNT,
    TAKES_SECONDS,
    TAKES_BYTES
} OptionKind;

typedef struct {
    const char *name;
    char letter; /* 0 for none */
    const char *help;
    OptionKind kind;
    const char *argument; /* its name in the help; for a choice, the words with | between */
    size_t offset;        /* in Options */
    double least;
} Option;

extern const Option option_table[OPTION_ID_COUNT];

static inline bool options_have(const Options *options, OptionSet any)
{
    return options->given & any;
}

/* The position of the first word that is neither an option nor an option's value; 0 if none is. */
int options_find_command(int argc, char **argv);

/* Call options_free afterwards, whatever the result. `command` is named in messages. */
bool options_parse(Options *options, int argc, char **argv, OptionSet allowed,
                   bool stops_at_operand, const char *command, Error *error);

/* Reads a file that an option names. It may be a pipe, and "-" is stdin. */
bool options_read_input(const char *path, Buffer *contents, size_t limit, Error *error);

/* The groups that --tree and --all ask for. */
MetricGroups options_row_groups(const Options *options);

/* Its lists are borrowed from the options. */
Filter options_filter(const Options *options);

void options_free(Options *options);
