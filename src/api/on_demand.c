#include "api/on_demand.h"

#include "os/clock.h"

#include <unistd.h>

/* After a fork the source is the parent's, whose other threads may have been amid changing it. */
static void disown_if_inherited(OnDemand *live)
{
    if (live->owner != getpid())
        *live = (OnDemand){.owner = getpid()};
}

bool on_demand_read(OnDemand *live, MetricGroups extra_groups, double timeout, Error *error)
{
    double asked_at = clock_monotonic();
    double start_by = asked_at + (timeout > 0 ? timeout : START_TIMEOUT);
    Demand demand = {
        .groups = GROUPS_CHEAP | extra_groups,
        .interval = 1,
        .timeout = timeout > 0 ? timeout : ONE_SHOT_TIMEOUT,
        .eager = true,
    };
    disown_if_inherited(live);
    Watch *watch = &live->watch;
    if (!watch->source)
        *watch = (Watch){.source = source_open_spawned(demand, INFINITY, error),
                         .detector.reports_at_once = true,
                         .filter_checked = true};
    if (!watch->source)
        return false;
    watch->source->demand = demand;

    /* The first answer may be to the demand of a read that gave up. */
    for (;;) {
        source_hurry(watch->source);
        SourceEvent event = watch_wait(watch, error);
        const Snapshot *snapshot = &watch->snapshot;
        if (event == SOURCE_FAILED) {
            watch_close(watch);
            return false;
        }
        if (event == SOURCE_STARTING && clock_monotonic() >= start_by)
            return error_set(error, ERROR_NOT_ANSWERING, "the driver has not finished starting");
        if (event == SOURCE_SNAPSHOT && snapshot->uptime >= asked_at &&
            (!(extra_groups & ~snapshot->groups) || value_int(snapshot->host.state) != HOST_OK))
            return true;
    }
}

void on_demand_close(OnDemand *live)
{
    disown_if_inherited(live);
    watch_close(&live->watch);
}
