/* All that is counted for one tracker. It knows nothing of threads; times are monotonic. */
#pragma once

#include "base/error.h"
#include "model/select/tree.h"
#include "model/summary/period.h"
#include "model/summary/usage.h"

typedef struct {
    char *name;
    Period *period;
    double marked_seconds; /* as its latest mark has them */
} Phase;

/* Starts zeroed but for the tree's root, the run's subject and `visible`. */
typedef struct {
    Tree tree;
    Visibility visible; /* its texts are its own; only a process's own environment is known */
    Period run;
    ARRAY(Phase) phases;
    UsageWindow window;
    PidList followed;      /* whose stacks it wants; empty unless it samples them */
    const char *yama_cure; /* where Yama keeps the sampler from reading the root */
    Error blindness; /* why the latest snapshot could not show the tree's use, if it could not */
} TrackedUsage;

/* Returns whether the snapshot counted, and then leaves the tree's part of it in `part`. */
bool tracked_usage_add(TrackedUsage *tracked, const Snapshot *whole, Snapshot *part);

/* NULL if there is none of that name. */
Period *tracked_usage_find_phase(const TrackedUsage *tracked, const char *name);
Period *tracked_usage_add_phase(TrackedUsage *tracked, const char *name, Error *error);

/* Ends the run and every phase. */
void tracked_usage_end(TrackedUsage *tracked, double now);

void tracked_usage_free(TrackedUsage *tracked);
