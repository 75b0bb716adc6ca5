/* A source together with what every view wants done to its snapshots: findings, then filtering. */
#pragma once

#include "model/findings/detector.h"
#include "model/select/filter.h"
#include "source/source.h"

/* Starts zeroed but for `source`, which it owns, `filter` and the two windows. */
typedef struct {
    Source *source;
    Filter filter;
    Detector detector;
    double window; /* seconds that its user means to watch for */
    bool filter_checked;
    bool indices_agree; /* see visible_indices_agree; of all GPUs, not only those that pass */
    Snapshot snapshot;  /* the latest */
} Watch;

/* As SourceMethods.step. */
SourceEvent watch_step(Watch *watch, Error *error);

/* Blocks until there is a snapshot, a failure, or news that the driver is still starting. */
SourceEvent watch_wait(Watch *watch, Error *error);

void watch_close(Watch *watch);
