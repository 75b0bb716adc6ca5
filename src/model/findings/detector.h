/* Turns a run of snapshots into findings. docs/findings.md gives each rule. */
#pragma once

#include "model/snapshot/keys.h"

/* What is remembered about one thing that a rule is watching. */
typedef struct {
    Key subject;      /* the rule and what it watches, or a finding that has been reported */
    bool seen;        /* in this round; the others are forgotten, unless their readings are stale */
    bool from_outset; /* it was already so in the first snapshot */
    double since, seen_at; /* uptime */
    int gpu;               /* the index of the GPU that it is about, or -1 */

    /* For a finding that has been reported: its `since`, in Unix seconds. */
    double began_at;

    /* For the link rule: the best that was seen. */
    double generation, width;

    /* For the straggler rule. */
    double credit, sm, power;
    char evidence[64];
    bool flagged, blames_gpu;
} Condition;

#define DETECTOR_UNLIMITED INFINITY
#define DETECTOR_LONGEST_STEP 5.0 /* seconds; a longer gap counts as no more evidence than this */

/* Starts zeroed but for `window` and `reports_at_once`. */
typedef struct {
    double window; /* seconds that it will be fed for: 0 for one snapshot, or DETECTOR_UNLIMITED */
    bool reports_at_once; /* report at once what would usually have to persist */
    ARRAY(Condition) conditions;
    Index index; /* of those, by subject */
    size_t rounds;
    double now, elapsed; /* uptime, and the seconds since the previous snapshot */
} Detector;

/* Derives the snapshot's jobs, its findings, the most urgent first, and each GPU's health. */
void detector_examine(Detector *detector, Snapshot *snapshot);

/* Replaces its findings with those of that one rule. A detector is used for one or the other. */
void detector_examine_stragglers(Detector *detector, Snapshot *snapshot);

/* Whether knowing the jobs could add to the findings of this one snapshot. */
bool detector_moment_needs_jobs(const Snapshot *snapshot);

void detector_free(Detector *detector);
