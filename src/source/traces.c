/* Snapshots without a driver. They have only the traces of kernels, which need none. */
#include "os/clock.h"
#include "probe/kernels/reader.h"
#include "source/local.h"

typedef struct {
    Source source;
    TraceReader reader;
} Traces;

static SourceEvent step(Source *source, Snapshot *snapshot, Error *error)
{
    (void)error;
    double now = clock_monotonic();
    if (now < source->due_at)
        return SOURCE_WAITING;
    local_begin_blank_snapshot(snapshot, &source->demand);
    snapshot_mark_stale(snapshot, "there is no driver to read");
    if (snapshot->groups & GROUP_TRACES)
        trace_reader_add_running(&((Traces *)source)->reader, snapshot);
    source_advance(source, now);
    source->wake_at = source->due_at;
    return SOURCE_SNAPSHOT;
}

static void close_traces(Source *source)
{
    trace_reader_free(&((Traces *)source)->reader);
    free(source);
}

Source *source_open_traces(Demand demand, Error *error)
{
    static const SourceMethods methods = {.step = step, .close = close_traces};
    Traces *traces = calloc(1, sizeof *traces);
    if (!traces) {
        error_out_of_memory(error);
        return NULL;
    }
    traces->source = (Source){&methods, demand, .fd = -1, .brings_findings = true};
    source_hurry(&traces->source);
    return &traces->source;
}
