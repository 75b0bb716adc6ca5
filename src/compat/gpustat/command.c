#include "compat/commands.h"
#include "compat/gpustat/gpustat.h"
#include "compat/poll.h"
#include "os/signals.h"
#include "view/text/output.h"
#include <unistd.h>

#define SHORTEST_INTERVAL 0.1 /* seconds */
#define LONGEST_INTERVAL 86400.0
#define ENTER_SCREEN "\033[?1049h"
#define LEAVE_SCREEN "\033[?1049l"
#define HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"

enum {
    WIDEST_NAME_COLUMN = 1000
};

enum {
    ALL,
    COMMAND,
    FULL_COMMAND,
    USER,
    PID,
    FAN,
    CODEC,
    POWER,
    JSON,
    INTERVAL,
    ID,
    COLOR,
    NO_COLOR,
    NO_HEADER,
    NO_PROCESSES,
    NAME_WIDTH,
    DEBUG,
    TIMEOUT,
    DEMO,
    COMPLETION,
    VERSION,
    HELP,
};

const Flag gpustat_flags[] = {
    [ALL] = {"-a --show-all", NULL, "The same as -cupF -e -P"},
    [COMMAND] = {"-c --show-cmd", NULL, "Name each process's program"},
    [FULL_COMMAND] = {"-f --show-full-cmd", NULL,
                      "Add a line for each process, with its CPU, RAM and arguments"},
    [USER] = {"-u --show-user", NULL, "Name its user too, where -c is given"},
    [PID] = {"-p --show-pid", NULL, "Add its pid"},
    [FAN] = {"-F --show-fan-speed --show-fan", NULL, "Add the fan's speed"},
    [CODEC] = {"-e --show-codec", "[enc,dec]", "Add the use of the video engines"},
    [POWER] = {"-P --show-power", "[draw,limit]", "Add the power drawn and its limit"},
    [JSON] = {"--json", NULL, "Print everything as JSON"},
    [INTERVAL] = {"-i --interval --watch", "[SECONDS]", "Redraw at this interval (default 1)"},
    [ID] = {"--id", "LIST", "Only these GPUs: indices, UUIDs or bus ids"},
    [COLOR] = {"--color --force-color", NULL, "Use colour even without a terminal"},
    [NO_COLOR] = {"--no-color", NULL, "Use no colour"},
    [NO_HEADER] = {"--no-header", NULL, "Leave out the first line"},
    [NO_PROCESSES] = {"--no-processes", NULL, "Leave out the processes"},
    [NAME_WIDTH] = {"--gpuname-width", "N", "Give the GPUs' names this width; 0 leaves them out"},
    [DEBUG] = {"--debug", NULL, "Say on stderr which readings are unknown, and why"},
    [TIMEOUT] = FLAG_TIMEOUT,
    [DEMO] = FLAG_DEMO,
    [COMPLETION] = {"--print-completion", "SHELL",
                    "Print a completion script for bash, zsh or tcsh"},
    [VERSION] = {"-v --version", NULL, "Show the version"},
    [HELP] = FLAG_HELP,
    {0},
};

typedef struct {
    unsigned given;    /* a bit for each flag */
    const char *shell; /* to print a completion script for, or NULL */
    GpustatLook look;
    Poll poll;
} Request;

static bool has(const Request *request, int flag)
{
    return request->given >> flag & 1;
}

/* Returns what the flag takes instead, or NULL for a value that will do. */
static const char *take_value(Request *request, int id, const char *value)
{
    GpustatLook *look = &request->look;
    Poll *poll = &request->poll;
    switch (id) {
    case CODEC:
        look->encoder = !value || strstr(value, "enc");
        look->decoder = !value || strstr(value, "dec");
        return !value || !*value || flags_include("enc dec enc,dec", value) ? NULL
                                                                            : "enc, dec or enc,dec";
    case POWER:
        look->power = !value || *value;
        look->power_limit = !value || strstr(value, "limit");
        return !value || !*value || flags_include("draw limit draw,limit limit,draw", value)
                   ? NULL
                   : "draw, limit or draw,limit";
    case INTERVAL:
        if (!parse_seconds(value ? value : "1", &poll->interval))
            return "a number of seconds";
        if (poll->interval > 0)
            poll->interval = CLAMP(poll->interval, SHORTEST_INTERVAL, LONGEST_INTERVAL);
        return NULL;
    case TIMEOUT:
        return parse_seconds(value, &poll->timeout) && poll->timeout > 0 &&
                       poll->timeout <= LONGEST_INTERVAL
                   ? NULL
                   : "a number of seconds, up to a day";
    case NAME_WIDTH:
        return parse_index(span_of(value), &look->name_width) &&
                       look->name_width <= WIDEST_NAME_COLUMN
                   ? NULL
                   : "a whole number from 0 to 1000";
    case COMPLETION:
        request->shell = value;
        return flags_include("bash zsh tcsh", value) ? NULL : "bash, zsh or tcsh";
    case ID:
        poll->gpus = value;
        return value[strspn(value, ", ")] ? NULL : "indices, UUIDs or bus ids";
    default:
        return NULL;
    }
}

static bool read_flags(Request *request, char **words, Error *error)
{
    FlagReader reader = {gpustat_flags, words, .is_argparse = true};
    for (int id; (id = flags_next(&reader)) != FLAGS_ENDED;) {
        if (id < 0)
            return error_set(error, ERROR_USAGE, "'%s' %s; see 'warptop gpustat --help'",
                             reader.name,
                             id == FLAGS_UNKNOWN       ? "is not supported"
                             : id == FLAGS_LACKS_VALUE ? "needs a value"
                                                       : "takes no value");
        const char *wanted = take_value(request, id, reader.value);
        if (wanted)
            return error_set(error, ERROR_USAGE, "%s takes %s, not '%s'", reader.name, wanted,
                             reader.value);
        request->given |= 1U << id;
    }
    if (has(request, COLOR) && has(request, NO_COLOR))
        return error_set(error, ERROR_USAGE, "--color and --no-color exclude each other");
    return !has(request, JSON) || request->poll.interval == 0 ||
           error_set(error, ERROR_FAILURE,
                     "--json and --interval exclude each other; 'warptop stream' does both");
}

static void settle_look(Request *request)
{
    GpustatLook *look = &request->look;
    bool all = has(request, ALL) || has(request, JSON);
    look->header = !has(request, NO_HEADER);
    look->processes = !has(request, NO_PROCESSES);
    look->command = all || has(request, COMMAND);
    look->full_command = has(request, JSON) || has(request, FULL_COMMAND);
    look->user = all || has(request, USER);
    look->pid = all || has(request, PID);
    look->fan = all || has(request, FAN);
    if (all)
        look->encoder = look->decoder = look->power = look->power_limit = true;
}

static void explain_unknowns(const Snapshot *snapshot)
{
    ARRAY_EACH (gpu, snapshot->gpus)
        METRIC_EACH (metric, &gpu_scope) {
            const char *reason = value_unknown_reason(metric_get(metric, gpu));
            if (reason && (metric->group & snapshot->groups))
                console_complain("GPU %d: %s is %s", value_int(gpu->index), metric->key, reason);
        }
}

static void print_samples(Request *request, Error *error)
{
    Poll *poll = &request->poll;
    Output output = output_inspect(STDOUT_FILENO,
                                   has(request, COLOR)      ? COLOR_ALWAYS
                                   : has(request, NO_COLOR) ? COLOR_NEVER
                                                            : COLOR_AUTO,
                                   false);
    bool redraws = poll->interval > 0 && output.is_terminal;
    request->look.color = output.colors > 0;
    request->look.line_end = redraws ? CLEAR_LINE "\n" : "\n";
    poll->demand.groups = gpustat_groups(&request->look);
    poll->needs_rates = request->look.full_command;
    poll->is_demo = has(request, DEMO);

    Buffer text = {0};
    for (bool is_first = true; poll_next(poll, error); is_first = false) {
        const Snapshot *snapshot = &poll->watch.snapshot;
        if (is_first && has(request, DEBUG))
            explain_unknowns(snapshot);
        if (is_first && poll->interval > 0)
            signals_exit_on_interrupt(redraws ? LEAVE_SCREEN : "");

        buffer_add_text(&text, !redraws ? "" : is_first ? ENTER_SCREEN HOME : HOME);
        if (has(request, JSON))
            gpustat_write_json(&text, snapshot);
        else
            gpustat_write_lines(&text, snapshot, &request->look);
        buffer_add_text(&text, redraws ? CLEAR_BELOW : "");
        if (!console_write(&text, error) || poll->interval == 0)
            break;
    }
    buffer_free(&text);
    watch_close(&poll->watch);
    if (error->kind)
        error->kind = ERROR_FAILURE; /* gpustat has one code for them all */
}

int gpustat_main(char **words, HelpWriter *write_help)
{
    Request request = {.look.name_width = GPUSTAT_WIDEST_NAME};
    Error error = {0};
    Buffer about = {0};
    if (read_flags(&request, words, &error)) {
        settle_look(&request);
        if (has(&request, HELP) || request.shell)
            write_help(&about, gpustat_flags, has(&request, HELP) ? NULL : request.shell);
        else if (has(&request, VERSION))
            buffer_add_text(&about, "gpustat 1.1.1 (warptop " WARPTOP_VERSION ")\n");
        else
            print_samples(&request, &error);
    }
    if (about.length)
        console_write(&about, &error);
    buffer_free(&about);
    if (error.kind)
        console_complain("%s", error_text(&error).text);
    return (int)error.kind;
}
