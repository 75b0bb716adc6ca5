/* A few readings of one thing over time. The older they are, the more are merged into one point, so
 * a day takes little room and every stretch that ends now has about as many points. */
#pragma once

#include "base/array.h"

typedef enum {
    TREND_BUSY,
    TREND_MEMORY,
    TREND_POWER,
    TREND_HEAT,
    TREND_COUNT,

    /* A process has these in place of the last two, and so has the host. */
    TREND_CPU = TREND_POWER,
    TREND_RAM = TREND_HEAT,
} Trend;

/* Stands for the `seconds` up to `at`. NaN where a reading was unknown throughout. */
typedef struct {
    double at;
    float seconds;
    float mean[TREND_COUNT], peak[TREND_COUNT];
} TrackPoint;

/* A zeroed one is empty and ready to use. */
typedef struct {
    ARRAY(TrackPoint) points; /* the oldest first */
    size_t thin_at;           /* a count of points */
} Track;

/* How much of the past is kept. */
typedef struct {
    double seconds;
    int detail; /* a point stands for at most its age divided by this */
} Retention;

/* A sample stands for the time since the last one, unless a whole interval was missed. */
void track_add(Track *track, double at, double interval, const float readings[TREND_COUNT]);

/* Merges and drops points, if enough have been added to make that worth the time. */
void track_thin(Track *track, double now, Retention retention);

/* Drops the points from this time on. */
void track_truncate(Track *track, double at);

/* Takes over the points of a track that ends before it begins. */
void track_prepend(Track *track, Track *earlier);

/* NaN where no point stands for that time, or `track` is NULL. */
double track_mean_at(const Track *track, Trend trend, double at);

/* Equal steps of time, side by side. */
typedef struct {
    double start, step;
    int count;
} Steps;

/* As many as span these seconds up to `end`. Their edges stay put as `end` moves. */
Steps steps_until(double end, double seconds, int count);

/* The step that a time is in; -1 before the first, and their count after the last. */
int steps_position(Steps steps, double at);

/* Gives each step its mean and its peak. Steps between two samples get the straight line from one
 * to the other, and those in a gap get NaN. `track` may be NULL. */
void track_resample(const Track *track, Trend trend, Steps steps, float *means, float *peaks);
