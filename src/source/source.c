#include "source/source.h"

#include "os/clock.h"

/* Seconds that the driver is given, unless the user says otherwise. */
#define ONE_SNAPSHOT_TIMEOUT 5.0
#define ROUND_TIMEOUT 1.0
#define START_TIMEOUT 30.0 /* without persistence mode, each GPU takes up to 3 s to attach */

void source_set_timeouts(Demand *demand, double given, bool is_one_snapshot)
{
    demand->start_timeout = given > 0 ? given : START_TIMEOUT;
    demand->timeout = given > 0 ? given : is_one_snapshot ? ONE_SNAPSHOT_TIMEOUT : ROUND_TIMEOUT;

    /* A view that goes on must show a hang within about an interval. */
    if (!is_one_snapshot && !demand->thorough)
        demand->timeout = MIN(demand->timeout, MAX(ROUND_TIMEOUT, demand->interval / 2));
}

void source_set_demand(Source *source, Demand demand)
{
    source->demand = demand;
}

void source_show(Source *source, Shown shown)
{
    Demand *demand = &source->demand;
    if (source->methods->show) {
        source->methods->show(source, shown);
        return;
    }
    if ((shown.groups & ~demand->groups) || (shown.rows & ~demand->rows))
        source_hurry(source);
    demand->groups = shown.groups;
    demand->rows = shown.rows;
    demand->pcie_gpu = shown.pcie_gpu;
}

void source_follow_stacks(Source *source, size_t host, const PidList *pids)
{
    if (source->methods->follow_stacks)
        source->methods->follow_stacks(source, host, pids);
}

void source_schedule(Source *source, double due_at)
{
    source->due_at = due_at;
    source->wake_at = MIN(source->wake_at, due_at);
}

void source_hurry(Source *source)
{
    source->due_at = source->wake_at = clock_monotonic();
}

void source_advance(Source *source, double now)
{
    source->due_at += source->demand.interval;
    if (source->due_at < now + source->demand.interval / 2)
        source->due_at = now + source->demand.interval;
}
