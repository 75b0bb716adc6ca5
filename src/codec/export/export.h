/* Snapshots as data for other tools: tidy tables, and a trace for Perfetto. */
#pragma once

#include "base/buffer.h"
#include "model/kernels/profile.h"
#include "model/snapshot/keys.h"

typedef enum {
    EXPORT_CSV,
    EXPORT_JSONL,
    EXPORT_TRACE
} ExportFormat;
typedef enum {
    EXPORT_GPUS,
    EXPORT_PROCESSES
} ExportTable;

typedef struct {
    const char *name; /* the profile's */
    char title[96];
} ChartedKernel;

/* A process or finding that has a track or an open slice in the trace. */
typedef struct {
    Key key;
    int track;
    bool seen;

    /* Only for a trace of kernels. */
    KernelTotals counted;
    size_t charted_count;
    ChartedKernel *charted;
} TraceItem;

/* Starts zeroed but for the first two members. */
typedef struct {
    ExportFormat format;
    ExportTable table; /* a trace has both */
    size_t samples;
    MetricGroups groups; /* of the first snapshot, so that every row has the same columns */
    ARRAY(TraceItem) items;
    Index index;
    KernelProfile kernels;
    int tracks;
    double last_uptime;
} Exporter;

/* Both append to `out`, which the caller may write out and clear in between. */
void exporter_add(Exporter *exporter, Buffer *out, const Snapshot *snapshot);
void exporter_finish(Exporter *exporter, Buffer *out);

/* What those two call for the trace format. */
void trace_add(Exporter *exporter, Buffer *out, const Snapshot *snapshot);
void trace_finish(Exporter *exporter, Buffer *out);
