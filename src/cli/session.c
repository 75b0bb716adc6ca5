#include "cli/session.h"

#include "cli/hosts.h"
#include "os/clock.h"
#include "os/names.h"

#define RATE_SECONDS 0.2

/* Not an error: a user of the host has no name in a container, yet may own processes. */
static void warn_of_unknown_users(const char *list)
{
    for (Span entry; list && text_next_token(&list, ",", &entry);) {
        char name[256];
        int uid;
        text_copy_span(name, sizeof name, entry);
        if (!parse_index(entry, &uid) && !names_has_user(name))
            console_complain("there is no user called '%s' here", name);
    }
}

/* Shortens the interval until a whole number of them fills the window. */
static double interval_within(double window, double interval)
{
    if (window == 0 || window == SESSION_ENDLESS)
        return interval;
    return window / (double)(int64_t)(window / interval + 0.999);
}

bool session_open(Watch *watch, const Options *options, Demand demand, double window, Error *error)
{
    bool is_demo = options->given[OPTION_DEMO];

    *watch = (Watch){.filter = options_filter(options),
                     .detector.window = is_demo ? SESSION_ENDLESS : window,
                     .detector.reports_at_once = window == 0};
    filter_add_needs(&watch->filter, &demand);
    demand.interval = interval_within(window, options->interval);

    demand.thorough = window != SESSION_ENDLESS;
    demand.eager |= demand.thorough;
    demand.vendors = options->vendors;
    demand.pcie_gpu = DEMAND_EVERY_GPU;
    source_set_timeouts(&demand, options->timeout, window == 0);

    if (!hosts_check_options(options, error))
        return false;
    if (options_name_hosts(options)) {

        watch->source = hosts_open(options, demand, window, error);
    } else if (is_demo) {
        watch->source = source_open_demo(demand, error);
    } else {
        watch->source = source_open_local(demand, error);
        warn_of_unknown_users(watch->filter.users);
    }
    return watch->source;
}

static bool lacks_rates(const Snapshot *snapshot, bool of_processes)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (gpu_vendor(gpu) == VENDOR_NVIDIA || value_int(gpu->state) != GPU_OK)
            continue;
        if (gpu_vendor(gpu) == VENDOR_INTEL && gpu->util_percent.status == VALUE_STALE)
            return true;
        ARRAY_EACH (process, snapshot->processes)
            if (of_processes && value_same_number(process->gpu, gpu->index) &&
                process->sm_percent.status == VALUE_STALE)
                return true;
    }
    return false;
}

bool session_await_rates(Watch *watch, bool of_processes, Error *error)
{
    if (watch->detector.rounds > 1 || watch_names_hosts(watch) ||
        !lacks_rates(&watch->snapshot, of_processes))
        return true;
    source_schedule(watch->source, clock_monotonic() + RATE_SECONDS);
    return watch_next(watch, error);
}

ErrorKind session_close(Watch *watch, const Error *error)
{
    ErrorKind result = error->kind                          ? error->kind
                       : snapshot_answers(&watch->snapshot) ? ERROR_NONE
                                                            : ERROR_NOT_ANSWERING;
    watch_close(watch);
    return result;
}
