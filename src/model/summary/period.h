/* A summary of the times in which something went on, such as a phase of training. It may begin and
 * end at any moment between snapshots, and as often as it likes. Times are monotonic. */
#pragma once

#include "model/summary/summary.h"

#define PERIOD_SHORTEST 0.2 /* seconds; the driver's means are no finer than this */

/* Starts zeroed but for the summary's subject. */
typedef struct {
    Summary summary;
    int depth; /* beginnings that have not ended */
    double began_at;
    double seconds; /* of the visits that are over */
    bool was_brief; /* the latest of those */
    bool has_opened, awaits_closing;
} Period;

/* Both return whether a snapshot now would make its figures more exact. */
bool period_begin(Period *period, double now);
bool period_end(Period *period, double now);

/* Returns whether the snapshot counted. */
bool period_add(Period *period, const Snapshot *snapshot);

double period_seconds(const Period *period, double now);

/* A finished summary of it so far. As for summary_copy. */
bool period_sum_up(const Period *period, double now, Summary *result);
