/* The summaries of a tracker's phases, made again from the marks in its recording. */
#pragma once

#include "model/snapshot/keys.h"

struct Summary;

enum {
    PHASES_MOST = 1000
};

typedef struct {
    uint64_t tracker;
    double seconds;
} PhaseTime;

typedef struct {
    char *name;
    struct Summary *summary;
    ARRAY(PhaseTime) times;
    Index trackers;     /* of those */
    size_t last_sample; /* of the whole */
} PhaseSummary;

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(PhaseSummary) list; /* in the order in which they first began */
    Index index;
} Phases;

void phases_add(Phases *phases, const struct Summary *whole, const Snapshot *snapshot);
void phases_finish(Phases *phases, const struct Summary *whole);
void phases_free(Phases *phases);
