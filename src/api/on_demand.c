#include "api/on_demand.h"

#include "os/clock.h"

#include <unistd.h>

/* After a fork the source is the parent's, and another of its threads may have been changing it. */
static void disown_if_inherited(OnDemand *live)
{
    if (live->owner != getpid())
        *live = (OnDemand){.owner = getpid()};
}

void on_demand_wait_in_steps(OnDemand *live, double seconds)
{
    disown_if_inherited(live);
    live->step = seconds;
    live->asked_at = clock_monotonic();
}

static bool await_snapshot(OnDemand *live, Demand demand, double timeout, Error *error)
{
    double now = clock_monotonic();
    double asked_at = live->step > 0 ? live->asked_at : now;
    Wakeup pause = {-1, live->step > 0 ? now + live->step : INFINITY};

    bool wakes = demand.wakes;
    demand.groups |= GROUPS_CHEAP;
    demand.usual_vendors = 0; /* the first read decides them for all that follow */
    demand.interval = 1;
    demand.eager = true;
    source_set_timeouts(&demand, timeout, true);

    /* A driver that starts late fails this read, and may still serve the next. */
    double start_by = asked_at + demand.start_timeout;
    demand.start_timeout = INFINITY;
    Watch *watch = &live->watch;

    /* The sampler takes no demand while it is on a read that was given up, which may last long. */
    double answer_by = asked_at + demand.timeout;
    if (live->is_pending && live->answer_by > answer_by)
        watch_close(watch);
    live->answer_by = answer_by;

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
        SourceEvent event = watch_wait(watch, &pause, error);
        const Snapshot *snapshot = &watch->snapshot;
        if (event == SOURCE_FAILED) {
            watch_close(watch);
            return false;
        }
        if (event == SOURCE_STARTING && clock_monotonic() >= start_by)
            return error_set(error, ERROR_NOT_ANSWERING, "the driver has not finished starting");
        if (event == SOURCE_SNAPSHOT && snapshot->uptime >= asked_at &&
            !(wakes && snapshot->gpus.count && snapshot_main_vendor(snapshot) == VENDOR_NVIDIA &&
              value_int(snapshot->gpus.items->state) == GPU_ASLEEP))
            return true;
        if (clock_monotonic() >= pause.deadline)
            return false;
    }
}

bool on_demand_read(OnDemand *live, Demand demand, double timeout, Error *error)
{
    disown_if_inherited(live);
    bool has_snapshot = await_snapshot(live, demand, timeout, error);
    live->is_pending = !has_snapshot && !error->kind;
    if (!live->is_pending)
        live->step = 0;
    return has_snapshot;
}

void on_demand_close(OnDemand *live)
{
    disown_if_inherited(live);
    watch_close(&live->watch);
}
