#include "api/on_demand.h"

#include "os/clock.h"

#include <unistd.h>

/* After a fork the source is the parent's, and another of its threads may have been changing it. */
static void disown_if_inherited(OnDemand *live)
{
    if (live->owner != getpid())
        *live = (OnDemand){.owner = getpid()};
}

bool on_demand_read(OnDemand *live, Demand demand, double timeout, Error *error)
{
    double asked_at = clock_monotonic();

    bool wakes = demand.wakes;
    demand.groups |= GROUPS_CHEAP;
    demand.interval = 1;
    demand.eager = true;
    source_set_timeouts(&demand, timeout, true);

    /* A driver that starts late fails this read, and may still serve the next. */
    double start_by = asked_at + demand.start_timeout;
    demand.start_timeout = INFINITY;
    disown_if_inherited(live);
    Watch *watch = &live->watch;
    if (!watch->source)
        *watch = (Watch){.source = source_open_spawned(demand, error),
                         .detector.reports_at_once = true,
                         .filter_checked = true};
    if (!watch->source)
        return false;
    source_set_demand(watch->source, demand);

    /* The first snapshot may answer an earlier read that timed out, so its time is checked. */
    for (;;) {
        source_hurry(watch->source);
        SourceEvent event = watch_wait(watch, NULL, error);
        const Snapshot *snapshot = &watch->snapshot;
        if (event == SOURCE_FAILED) {
            watch_close(watch);
            return false;
        }
        if (event == SOURCE_STARTING && clock_monotonic() >= start_by)
            return error_set(error, ERROR_NOT_ANSWERING, "the driver has not finished starting");
        if (event == SOURCE_SNAPSHOT && snapshot->uptime >= asked_at &&
            !(wakes && snapshot->gpus.count &&
              value_int(snapshot->gpus.items->state) == GPU_ASLEEP))
            return true;
    }
}

void on_demand_close(OnDemand *live)
{
    disown_if_inherited(live);
    watch_close(&live->watch);
}
