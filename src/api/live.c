#include "api/live.h"

#include "os/clock.h"

#include <unistd.h>

/* After a fork the source is the parent's, whose other threads may have been amid changing it. */
static void disown_if_inherited(Live *live)
{
    if (live->owner != getpid())
        *live = (Live){.owner = getpid()};
}

bool live_read(Live *live, MetricGroups extra_groups, double timeout, Error *error)
{
    double asked_at = clock_monotonic();
    double start_by = asked_at + (timeout > 0 ? timeout : START_PATIENCE);
    Demand demand = {
        .groups = GROUPS_CHEAP | extra_groups,
        .interval = 1,
        .patience = timeout > 0 ? timeout : ONE_SHOT_PATIENCE,
        .eager = true,
    };
    disown_if_inherited(live);
    Monitor *monitor = &live->monitor;
    if (!monitor->source)
        *monitor = (Monitor){.source = source_open_spawned(demand, INFINITY, error),
                             .analyst.hasty = true,
                             .filter_checked = true};
    if (!monitor->source)
        return false;
    monitor->source->demand = demand;

    /* The first answer may be to the demand of a read that gave up. */
    for (;;) {
        source_hurry(monitor->source);
        SourceEvent event = monitor_wait(monitor, error);
        const Snapshot *snapshot = &monitor->snapshot;
        if (event == SOURCE_FAILED) {
            monitor_close(monitor);
            return false;
        }
        if (event == SOURCE_STARTING && clock_monotonic() >= start_by)
            return error_set(error, ERROR_NOT_ANSWERING, "the driver has not finished starting");
        if (event == SOURCE_SNAPSHOT && snapshot->uptime >= asked_at &&
            (!(extra_groups & ~snapshot->groups) || value_int(snapshot->host.state) != HOST_OK))
            return true;
    }
}

void live_close(Live *live)
{
    disown_if_inherited(live);
    monitor_close(&live->monitor);
}
