/* A summary of the times in which something went on, such as a phase of training. It may begin and
 * end at any moment between snapshots, and as often as it likes. Times are monotonic. */
#pragma once

#include "model/summary/summary.h"

#define STRETCH_SHORTEST 0.2 /* seconds; the driver's means are no finer than this */

/* Starts zeroed but for the summary's subject. */
typedef struct {
    Summary summary;
    int depth; /* beginnings that have not ended */
    double began_at;
    double seconds; /* of the visits that are over */
    bool was_brief; /* the latest of those */
    bool has_opened, awaits_closing;
} Stretch;

/* Both return whether a snapshot now would make its figures more exact. */
bool stretch_begin(Stretch *stretch, double now);
bool stretch_end(Stretch *stretch, double now);

/* Returns whether the snapshot counted. */
bool stretch_add(Stretch *stretch, const Snapshot *snapshot);

double stretch_seconds(const Stretch *stretch, double now);

/* A finished summary of it so far. As for summary_copy. */
bool stretch_sum_up(const Stretch *stretch, double now, Summary *result);
