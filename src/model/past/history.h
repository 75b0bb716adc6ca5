/* The tracks of one host, its GPUs and its processes, for graphs. */
#pragma once

#include "model/past/track.h"
#include "model/snapshot/keys.h"

typedef struct {
    ProcessKey key; /* a GPU's has only the GPU */
    Track track;
} KeyedTrack;

/* Starts zeroed but for `retention` and `gpus_only`. */
typedef struct {
    Retention retention; /* processes are kept in less detail, as there are more of them */
    bool gpus_only;
    Track host;
    ARRAY(KeyedTrack) tracks;
    Index index;
} History;

/* The snapshot is of the time `at`, and ages count from `now`. Of the processes that have gone,
 * only the latest and the longest keep their tracks. */
void history_add(History *history, const Snapshot *snapshot, double at, double now,
                 double interval);

/* As for a track. The first leaves the earlier history empty. */
void history_prepend(History *history, History *earlier);
void history_truncate(History *history, double at);

/* Leaves it empty and ready to use. */
void history_free(History *history);

/* NULL when there is no such track. They last until the history changes. */
const Track *history_of_gpu(const History *history, const Gpu *gpu);
const Track *history_of_process(const History *history, const Process *process);

const Metric *trend_gpu_metric(Trend trend);
const Metric *trend_process_metric(Trend trend);
