#include "cli/session.h"

#include "cli/hosts.h"
#include "os/clock.h"
#include "view/text/output.h"

#include <pwd.h>
#include <unistd.h>

/* In seconds. */
#define START_WORTH_MENTION 1.0

/* Not an error: a user of the host has no name in a container, yet may own processes. */
static void warn_of_unknown_users(const char *list)
{
    for (Span entry; list && text_next_token(&list, ",", &entry);) {
        char name[256];
        int uid;
        text_copy_span(name, sizeof name, entry);
        if (!parse_index(entry, &uid) && !getpwnam(name))
            output_complain("there is no user called '%s' here", name);
    }
}

/* So that a whole number of intervals fills the window. */
static double interval_within(double window, double interval)
{
    if (window == 0 || window == SESSION_ENDLESS)
        return interval;
    return window / (double)(int64_t)(window / interval + 0.999);
}

bool session_open(Watch *watch, const Options *options, Demand demand, double window, Error *error)
{
    bool is_demo = options->given[OPTION_DEMO];
    bool has_timeout = options->given[OPTION_TIMEOUT];
    *watch = (Watch){.filter = options_filter(options),
                     .detector.window = is_demo ? SESSION_ENDLESS : window,
                     .detector.reports_at_once = window == 0,
                     .window = window};
    filter_add_needs(&watch->filter, &demand);
    demand.interval = interval_within(window, options->interval);
    demand.timeout = has_timeout   ? options->timeout
                     : window == 0 ? ONE_SHOT_TIMEOUT
                                   : ROUND_TIMEOUT;
    demand.thorough = window != SESSION_ENDLESS;
    demand.eager |= demand.thorough;
    demand.pcie_gpu = DEMAND_EVERY_GPU;
    if (window == SESSION_ENDLESS)
        demand.timeout = MIN(demand.timeout, MAX(ROUND_TIMEOUT, demand.interval / 2));

    if (!hosts_check_options(options, error))
        return false;
    if (options_name_hosts(options)) {
        watch->filter = (Filter){0}; /* the source filters each host by itself */
        watch->source = hosts_open(options, demand, window, error);
    } else if (is_demo) {
        watch->source = source_open_demo(demand, error);
    } else {
        watch->source =
            source_open_local(demand, has_timeout ? options->timeout : START_TIMEOUT, error);
        warn_of_unknown_users(watch->filter.users);
    }
    return watch->source;
}

bool session_next(Watch *watch, Error *error)
{
    bool is_first = !watch->detector.rounds;
    double mention_at = is_first ? clock_monotonic() + START_WORTH_MENTION : INFINITY;
    SourceEvent event;
    while ((event = watch_wait(watch, error)) == SOURCE_STARTING) {
        if (clock_monotonic() >= mention_at && isatty(STDERR_FILENO)) {
            output_complain("waiting for the driver to start...");
            mention_at = INFINITY;
        }
    }
    if (event == SOURCE_SNAPSHOT && is_first && watch->filter.visible && !watch->indices_agree &&
        !strchr(watch->filter.visible, '-'))
        output_complain("these GPUs differ, so CUDA may number them otherwise; set "
                        "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    return event == SOURCE_SNAPSHOT;
}

bool session_watch(Watch *watch, SnapshotVisitor *visit, void *context, Error *error)
{
    double end = NAN;
    do {
        if (!session_next(watch, error))
            return false;
        if (visit)
            visit(&watch->snapshot, context);
        if (isnan(end))
            end = watch->snapshot.uptime + watch->window -
                  MIN(watch->window, watch->source->demand.interval) / 2;
    } while (watch->snapshot.uptime < end);
    return true;
}

ErrorKind session_close(Watch *watch, const Error *error)
{
    ErrorKind result = error->kind                          ? error->kind
                       : snapshot_answers(&watch->snapshot) ? ERROR_NONE
                                                            : ERROR_NOT_ANSWERING;
    watch_close(watch);
    return result;
}
