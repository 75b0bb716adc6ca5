#include "cli/session.h"

#include "cli/hosts.h"
#include "os/names.h"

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

ErrorKind session_close(Watch *watch, const Error *error)
{
    ErrorKind result = error->kind                          ? error->kind
                       : snapshot_answers(&watch->snapshot) ? ERROR_NONE
                                                            : ERROR_NOT_ANSWERING;
    watch_close(watch);
    return result;
}
