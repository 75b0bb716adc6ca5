/* A source together with what every view wants done to its snapshots: findings, then filtering. */
#pragma once

#include "model/findings/analyst.h"
#include "model/select/filter.h"
#include "source/source.h"

/* Starts zeroed but for `source`, which it owns, `filter` and the two windows. */
typedef struct {
    Source *source;
    Filter filter;
    Analyst analyst;
    double window; /* seconds that its user means to watch for */
    bool filter_checked;
    bool indices_agree; /* see visible_indices_agree; of all GPUs, not only those that pass */
    Snapshot snapshot;  /* the latest */
} Monitor;

/* As SourceMethods.step. */
SourceEvent monitor_step(Monitor *monitor, Error *error);

/* Blocks until there is a snapshot, a failure, or news that the driver is still starting. */
SourceEvent monitor_wait(Monitor *monitor, Error *error);

void monitor_close(Monitor *monitor);
