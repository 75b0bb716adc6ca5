/* All that the live view remembers of one host. */
#pragma once

#include "model/past/history.h"
#include "model/past/leavers.h"
#include "model/past/onsets.h"

#define PAST_SECONDS 86400.0

enum {
    PAST_USUAL_DETAIL = 120 /* as in a Retention */
};

/* The line of time that pasts are kept on. It is Unix time, but goes on when the clock is set back.
 * A zeroed one is ready to use. */
typedef struct {
    double now, uptime; /* of the latest snapshot */
    double shift;       /* from its uptime to the line */
    double lead;        /* over its clock */
    bool has_begun;
} PastClock;

/* Moves to a snapshot. It runs back only if the uptime does, as when a replay seeks. */
void past_clock_advance(PastClock *clock, const Snapshot *snapshot);

typedef struct {
    History history;
    Moments moments;
    Onsets onsets;
    Leavers leavers;
    double first_at, last_at; /* of its snapshots; NaN while it has none */
    double since;             /* from when it has all that there is to know */
} Past;

/* One that keeps no tracks, or no moments but the latest, is for when nothing would use them. */
typedef struct {
    int detail;
    bool keeps_tracks, keeps_moments;
} PastPlan;

Past past_new(PastPlan plan);
PastPlan past_plan(const Past *past);

/* The snapshot is of the time `at`. Ages count from `now`, which is later only in a past that will
 * be put before another. If time has run back, what it had from then on is forgotten. */
void past_add(Past *past, const Snapshot *snapshot, double at, double now, double interval);

/* Leaves the earlier one empty. */
void past_prepend(Past *past, Past *earlier);

/* Leaves it empty and ready to use. */
void past_free(Past *past);
