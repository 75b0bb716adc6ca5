#include "watch/watch.h"

#include "model/select/cuda_visible.h"
#include "os/clock.h"
#include "os/console.h"

#define START_WORTH_MENTION 1.0 /* seconds */

void watch_add_sink(Watch *watch, Sink sink)
{
    ARRAY_ADD(watch->sinks, sink);
}

static bool take_snapshot(Watch *watch, bool is_backlog, Error *error)
{
    Snapshot *snapshot = &watch->snapshot;
    bool needs_filter = !watch_names_hosts(watch);

    /* Checked once: a GPU that goes missing later is news to show, not a mistake in the filter. */
    if (needs_filter && !watch->filter_checked && snapshot->gpus.count) {
        watch->filter_checked = true;
        watch->indices_agree = cuda_indices_agree(snapshot, getenv("CUDA_DEVICE_ORDER"));
        if (!filter_check(&watch->filter, snapshot, error))
            return false;
    }
    if (watch->supplier.take && !watch->supplier.take(watch->supplier.context, watch, error))
        return false;
    if (!watch->source->brings_findings)
        detector_examine(&watch->detector, snapshot);
    if (!watch->source->brings_findings) /* what was read unasked is for the rules alone */
        snapshot->groups &= ~GROUP_ACTIVITY | watch->source->demand.groups;
    if (needs_filter)
        filter_apply(&watch->filter, snapshot);
    ARRAY_EACH (sink, watch->sinks)
        if ((sink->wants_backlog || !is_backlog) && !sink->take(sink->context, watch, error))
            return false;
    return true;
}

SourceEvent watch_step(Watch *watch, Error *error)
{
    for (bool had_backlog = false;; had_backlog = true) {
        SourceEvent event = watch->source->methods->step(watch->source, &watch->snapshot, error);
        if ((event == SOURCE_SNAPSHOT || event == SOURCE_BACKLOG) &&
            !take_snapshot(watch, event == SOURCE_BACKLOG, error))
            return SOURCE_FAILED;
        if (event != SOURCE_BACKLOG)
            return event == SOURCE_WAITING && had_backlog ? SOURCE_BACKLOG : event;
    }
}

SourceEvent watch_wait(Watch *watch, Wakeup *wakeup, Error *error)
{
    Wakeup never = {-1, INFINITY};
    wakeup = wakeup ? wakeup : &never;
    const Source *source = watch ? watch->source : NULL;
    for (;;) {
        bool woke =
            io_wait_either(wakeup, source ? source->fd : -1, source ? source->wake_at : INFINITY);
        SourceEvent event = source ? watch_step(watch, error) : SOURCE_WAITING;
        if (event != SOURCE_WAITING || woke || clock_monotonic() >= wakeup->deadline)
            return event;
    }
}

bool watch_next(Watch *watch, Error *error)
{
    bool is_first = !watch->detector.rounds;
    double mention_at = is_first ? clock_monotonic() + START_WORTH_MENTION : INFINITY;
    for (SourceEvent event; (event = watch_wait(watch, NULL, error)) != SOURCE_SNAPSHOT;) {
        if (event == SOURCE_FAILED || event == SOURCE_ENDED)
            return false;
        if (event == SOURCE_STARTING && clock_monotonic() >= mention_at && console_is_watched()) {
            console_complain("waiting for the driver to start...");
            mention_at = INFINITY;
        }
    }
    if (is_first && watch->filter.visible.cuda && !watch->indices_agree &&
        !strchr(watch->filter.visible.cuda, '-'))
        console_complain("these GPUs differ, so CUDA may number them otherwise; set "
                         "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    return true;
}

bool watch_for(Watch *watch, double seconds, Error *error)
{
    if (!watch_next(watch, error))
        return false;
    double end =
        watch->snapshot.uptime + seconds - MIN(seconds, watch->source->demand.interval) / 2;
    while (watch->snapshot.uptime < end)
        if (!watch_next(watch, error))
            return false;
    return true;
}

Hosts watch_hosts(Watch *watch)
{
    return watch_names_hosts(watch) ? watch->source->hosts : (Hosts){&watch->snapshot, 1};
}

bool watch_names_hosts(const Watch *watch)
{
    return watch->source->hosts.count;
}

void watch_close(Watch *watch)
{
    if (watch->source)
        watch->source->methods->close(watch->source);
    watch->source = NULL;
    ARRAY_FREE(watch->sinks);
    detector_free(&watch->detector);
    snapshot_free(&watch->snapshot);
}
