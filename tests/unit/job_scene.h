/* Seeded, simulated MPI jobs, for testing and measuring the straggler rule. */
#pragma once

#include "model/snapshot/snapshot.h"

typedef enum {
    /* Healthy. */
    STORY_EVEN,
    STORY_NOISY,
    STORY_START_UP,
    STORY_CHECKPOINTS,
    STORY_POWER_CAPPED,

    /* One rank falls behind. */
    STORY_STARVED,
    STORY_STALLED,
    STORY_THROTTLED,
    STORY_OTHERS_SPIN,
    STORY_OTHERS_SLEEP,
    STORY_SLIGHTLY_STARVED,
    STORY_COUNT,
} Story;

typedef struct {
    int ranks, culprit;      /* the culprit is -1 in a healthy story */
    double seconds_to_flag;  /* from the fault's start; NaN if it was never flagged */
    double seconds_to_clear; /* from the fault's end */
    bool false_alarm;        /* an innocent rank was flagged, or the culprit before its time */
    char message[160];       /* the first finding about the culprit */
} Outcome;

const char *story_name(Story story);
bool story_is_healthy(Story story);

/* Plays five minutes at one snapshot a second. */
Outcome story_play(Story story, unsigned seed);
