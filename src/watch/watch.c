#include "watch/watch.h"

#include "model/select/visible.h"
#include "os/io.h"

SourceEvent watch_step(Watch *watch, Error *error)
{
    Snapshot *snapshot = &watch->snapshot;
    SourceEvent event = watch->source->methods->step(watch->source, snapshot, error);
    if (event != SOURCE_SNAPSHOT && event != SOURCE_BACKLOG)
        return event;

    /* Checked once: a GPU that goes missing later is news to show, not a mistake in the filter. */
    if (!watch->filter_checked && snapshot->gpus.count) {
        watch->filter_checked = true;
        watch->indices_agree = visible_indices_agree(snapshot, getenv("CUDA_DEVICE_ORDER"));
        if (!filter_check(&watch->filter, snapshot, error))
            return SOURCE_FAILED;
    }
    if (!watch->source->brings_findings)
        detector_examine(&watch->detector, snapshot);
    filter_apply(&watch->filter, snapshot);
    return event;
}

SourceEvent watch_wait(Watch *watch, Error *error)
{
    for (;;) {
        SourceEvent event = watch_step(watch, error);
        if (event == SOURCE_WAITING)
            io_wait(watch->source->fd, watch->source->wake_at);
        else if (event != SOURCE_BACKLOG)
            return event;
    }
}

void watch_close(Watch *watch)
{
    if (watch->source)
        watch->source->methods->close(watch->source);
    watch->source = NULL;
    detector_free(&watch->detector);
    snapshot_free(&watch->snapshot);
}
