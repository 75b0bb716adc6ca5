#include "watch/monitor.h"

#include "model/select/visible.h"
#include "os/io.h"

SourceEvent monitor_step(Monitor *monitor, Error *error)
{
    Snapshot *snapshot = &monitor->snapshot;
    SourceEvent event = monitor->source->methods->step(monitor->source, snapshot, error);
    if (event != SOURCE_SNAPSHOT && event != SOURCE_BACKLOG)
        return event;

    /* Checked once: a GPU that goes missing later is news to show, not a mistake in the filter. */
    if (!monitor->filter_checked && snapshot->gpus.count) {
        monitor->filter_checked = true;
        monitor->indices_agree = visible_indices_agree(snapshot, getenv("CUDA_DEVICE_ORDER"));
        if (!filter_check(&monitor->filter, snapshot, error))
            return SOURCE_FAILED;
    }
    if (!monitor->source->brings_findings)
        analyst_examine(&monitor->analyst, snapshot);
    filter_apply(&monitor->filter, snapshot);
    return event;
}

SourceEvent monitor_wait(Monitor *monitor, Error *error)
{
    for (;;) {
        SourceEvent event = monitor_step(monitor, error);
        if (event == SOURCE_WAITING)
            io_wait(monitor->source->fd, monitor->source->wake_at);
        else if (event != SOURCE_BACKLOG)
            return event;
    }
}

void monitor_close(Monitor *monitor)
{
    if (monitor->source)
        monitor->source->methods->close(monitor->source);
    monitor->source = NULL;
    analyst_free(&monitor->analyst);
    snapshot_free(&monitor->snapshot);
}
