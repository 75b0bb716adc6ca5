/* Compares what is found in a simulated job with the truth. */
#pragma once

#include "progress_scene.h"

enum {
    SCORE_WINDOWS = 20
};

typedef struct {
    double seconds_to_flag;  /* from the fault's start; NaN if it was never flagged */
    double seconds_to_clear; /* from the fault's end */
    int lapses;              /* times that it went, or changed its id, while the fault lasted */
    double leak_error;       /* the mean in its rate or time until full, whichever is worse */
    double worst_leak_error; /* both as shares of the truth */
    char false_alarm[256];   /* the first finding that was wrong, or one too many; or empty */
} WatchScore;

typedef struct {
    int hits, false_alarms;
    char false_alarm[256];
} WindowScore;

/* An endless watch of the whole play, with `interval` seconds between snapshots. */
WatchScore score_watch(const Play *play, double interval);

/* SCORE_WINDOWS windows at 2 Hz, at random times of the play or, if it has one, of its fault. */
WindowScore score_windows(const Play *play, double seconds);
