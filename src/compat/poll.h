/* Takes snapshots as the programs that we stand in for do: of the GPUs that were named, in that
 * order, with every reading fresh. */
#pragma once

#include "watch/watch.h"

typedef struct {
    /* What is wanted; the rest starts zeroed. */
    Demand demand;    /* its groups, and whether it is for the GPUs only */
    const char *gpus; /* as for a Filter, or serial numbers */
    double interval;  /* 0 for one snapshot */
    double timeout;   /* 0 for the usual ones */
    bool is_demo;
    bool needs_rates;    /* so that the first snapshot has one before it */
    bool shows_no_rates; /* of those that its groups have */

    Watch watch;
    char chosen[2048]; /* `gpus` with indices in place of serial numbers */
    size_t gpu_count;  /* in the latest snapshot, before any were chosen */
} Poll;

/* Leaves the next snapshot in the watch, which the caller closes in the end, whatever happens. */
bool poll_next(Poll *poll, Error *error);
