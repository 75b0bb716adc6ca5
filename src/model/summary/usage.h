/* What all the processes of a snapshot use together, at its moment and over a window of time. */
#pragma once

#include "model/select/visible.h"
#include "model/snapshot/snapshot.h"
#include "model/summary/means.h"

/* Processes that are known to be on no GPU use 0. */
typedef struct {
    size_t gpu_count;
    Value sm_percent; /* the mean per GPU in use */
    Value memory_bytes;
} Usage;

Usage usage_of(const Snapshot *snapshot);

/* The first GPU that could have processes of ours, and gives no list of them; or NULL. */
const Gpu *usage_unlisted_gpu(const Snapshot *snapshot);

/* Whether there could be processes on a GPU that the snapshot does not list, or cannot name. */
bool usage_may_be_hidden(const Snapshot *snapshot);

/* `peak` starts zeroed. Unknown values leave it alone. */
void usage_raise_peak(Value *peak, Value value);

typedef struct {
    Value sm_percent, device_util_percent; /* means by time */
    Value memory_bytes, device_memory_total_bytes;
    Value memory_peak_bytes;     /* in the window */
    Value memory_run_peak_bytes; /* in it and all before it */
} WindowFigures;

/* A zeroed one is ready to use. */
typedef struct {
    WindowFigures latest; /* of the latest snapshot alone */
    double latest_uptime;
    Mean sm, device_util;
    Value peak, run_peak;
} UsageWindow;

/* The device figures are of the GPUs in use. Where those cannot be known, they are of the GPUs that
 * `visible` selects, or none if that is NULL. */
void usage_window_add(UsageWindow *window, const Snapshot *snapshot, const Visibility *visible);

/* Gives its figures and begins the next. One without a snapshot of its own repeats the latest. */
WindowFigures usage_window_close(UsageWindow *window);

/* For when the latest snapshot has become too old to stand for the present. */
void usage_window_forget_latest(UsageWindow *window);
