/* Turns a run of snapshots into findings. docs/findings.md gives each rule. */
#pragma once

#include "model/progress/growth.h"
#include "model/progress/stall.h"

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

    /* For rules whose evidence must last. In seconds. */
    double credit, waited;
    bool flagged;
    int verdict; /* on a rank, in the rule's own terms */

    /* For the straggler rule. */
    double sm, power;
    bool blames_gpu;

    union {
        char evidence[64]; /* the same */
        Levels levels;     /* of a rank */
        Growth growth;     /* of its memory */
    };
} Condition;

#define DETECTOR_UNLIMITED INFINITY
#define DETECTOR_LONGEST_STEP 5.0 /* seconds; a longer gap counts as no more evidence than this */

/* Is shown each launch as the rules have judged it. */
typedef void LaunchObserver(void *context, const Launch *launch, Stall stall);

/* Starts zeroed but for `window`, `reports_at_once` and perhaps an observer. */
typedef struct {
    double window; /* seconds that it will be fed for: 0 for one snapshot, or DETECTOR_UNLIMITED */
    bool reports_at_once; /* report at once what would usually have to persist */
    LaunchObserver *observer;
    void *observer_context;
    ARRAY(Condition) conditions;
    Index index;      /* of those, by subject */
    SignsIndex signs; /* of the snapshot at hand */
    size_t rounds;
    double now, interval; /* uptime, and the seconds since the previous snapshot */
    double elapsed;       /* those of them that count as evidence */
} Detector;

/* Derives the snapshot's jobs, its findings, the most urgent first, and each GPU's health. */
void detector_examine(Detector *detector, Snapshot *snapshot);

/* Replaces its findings with those of the rules that compare a launch's ranks. */
void detector_examine_launches(Detector *detector, Snapshot *snapshot);

/* The same with the rules about lone processes and growing memory. A detector is used for only one
 * of these three. */
void detector_examine_progress(Detector *detector, Snapshot *snapshot);

/* Whether knowing the jobs could add to the findings of this one snapshot. */
bool detector_moment_needs_jobs(const Snapshot *snapshot);

void detector_free(Detector *detector);
