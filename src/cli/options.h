/* Every command-line option, described once for parsing, --help and shell completions. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/times.h"
#include "codec/token.h"
#include "model/select/filter.h"
#include "store/output_file.h"
#include "view/text/output.h"

typedef enum {
#define OPTION(id, ...) OPTION_##id,
#include "cli/options.def"
    OPTION_ID_COUNT,
} OptionId;

/* A list of options, which ends in OPTION_ID_COUNT. */
#define OPTIONS(...) ((const OptionId[]){__VA_ARGS__, OPTION_ID_COUNT})

/* Parts of such lists that several commands share. */
#define OPTIONS_FILE_FILTERS OPTION_GPU, OPTION_USER, OPTION_PID, OPTION_JOB
#define OPTIONS_FILES OPTION_SINCE, OPTION_UNTIL, OPTION_LOG_INTERVAL, OPTIONS_FILE_FILTERS
#define OPTIONS_FILTERS OPTIONS_FILE_FILTERS, OPTION_VISIBLE
#define OPTIONS_HOSTS                                                                              \
    OPTION_HOSTS, OPTION_HOSTFILE, OPTION_REMOTE_COMMAND, OPTION_SSH_COMMAND, OPTION_TOKEN_FILE
#define OPTIONS_NOTIFY                                                                             \
    OPTION_NOTIFY, OPTION_NOTIFY_FILE, OPTION_NOTIFY_COMMAND, OPTION_NOTIFY_LEVEL,                 \
        OPTION_NOTIFY_JOBS
#define OPTIONS_LOOKS OPTION_COLOR, OPTION_ASCII
#define OPTIONS_SOURCE OPTION_VENDOR, OPTION_INTERVAL, OPTION_TIMEOUT, OPTION_READONLY, OPTION_DEMO

typedef enum {
    FORMAT_TABLE,
    FORMAT_CSV,
    FORMAT_JSON
} OutputFormat;

typedef ARRAY(char *) Texts; /* its own */

typedef struct {
    bool given[OPTION_ID_COUNT]; /* an option without a value has no other member */
    /* Lists, which grow when the option is repeated. */
    Buffer columns, gpus, users, jobs, hosts, allowed_hosts, compat, ignore, vendor_names;
    Vendors vendors; /* none unless they are given */
    PidList pids;
    Texts limits, notify_urls, notify_files, notify_commands;
    FindingKinds ignored; /* those that `ignore` names */
    const char *sort, *output, *summary, *html, *listen, *prefix, *history;
    const char *hostfile, *remote_command, *ssh_command, *token_file;
    Token token; /* read while parsing, so that the file may be a pipe */
    int format, color, count, number, keep, export_format, table, max_processes, notify_level;
    double interval, window, timeout, min_free, duration, rotate_size, rotate_time, history_size;
    TimeRange range;
    char **operands;
    int operand_count;
} Options;

typedef enum {
    TAKES_NOTHING,
    TAKES_TEXT,
    TAKES_TEXTS,   /* one for each time that it is given */
    TAKES_SECRETS, /* the same, and they are wiped from the arguments that others can read */
    TAKES_LIST,
    TAKES_PIDS,
    TAKES_CHOICE,
    TAKES_COUNT,
    TAKES_SECONDS,
    TAKES_BYTES,
    TAKES_TIME,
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

static inline bool options_name_hosts(const Options *options)
{
    return options->given[OPTION_HOSTS] || options->given[OPTION_HOSTFILE];
}

/* Whether a command with this list takes an option. Every list has --help and --version, and NULL
 * has nothing. */
bool options_include(const OptionId *list, const Option *option);

/* The position of the first word that is neither an option nor an option's value; 0 if none is. */
int options_find_command(int argc, char **argv);

/* Call options_free afterwards, whatever the result. `command` is named in messages. */
bool options_parse(Options *options, int argc, char **argv, const OptionId *allowed,
                   bool stops_at_operand, const char *command, Error *error);

/* Reads a file that an option names, as UTF-8. It may be a pipe, and "-" is stdin. */
bool options_read_input(const char *path, Buffer *contents, size_t limit, Error *error);

/* The rows that --tree and --all ask for. */
ExtraRows options_rows(const Options *options);

/* Its lists are borrowed from the options. */
Filter options_filter(const Options *options);

/* For stdout, as --color and --ascii want it. */
Output options_output(const Options *options);

/* What --force allows, and the operands that no output may replace. */
FileRules options_file_rules(const Options *options);

void options_free(Options *options);
