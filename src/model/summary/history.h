/* The recent past of each GPU and process, for graphs. One point stands for one interval. */
#pragma once

#include "model/snapshot/keys.h"

typedef enum {
    TREND_BUSY,
    TREND_MEMORY,
    TREND_THIRD,
    TREND_COUNT
} Trend;

typedef struct {
    ProcessKey key; /* a GPU's own track has only the GPU */
    size_t capacity;
    uint64_t newest; /* the number of its latest point */
    bool seen;       /* in the snapshot that is being added */
    float points[][TREND_COUNT];
} Track;

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(Track *) tracks;
    Index index;
    uint64_t newest;
    double newest_at; /* the uptime of the snapshot that began the latest point */
} History;

/* Tracks of what the snapshot lacks are dropped. Missed intervals become gaps. */
void history_add(History *history, const Snapshot *snapshot, double interval);
void history_free(History *history);

/* NULL when there is no such track. */
const Track *history_of_gpu(const History *history, const Gpu *gpu);
const Track *history_of_process(const History *history, const Process *process);

/* The metric that a trend follows: utilisation, memory, and then power or CPU use. */
const Metric *track_metric(const Track *track, Trend trend);

/* The value `age` intervals ago; NaN where it is unknown or `track` is NULL. */
double track_point(const Track *track, Trend trend, size_t age);
