/* Tells memory that climbs steadily from memory that swings, steps up once, or levels off.
 *
 * It keeps the lowest reading of each of the last few periods, for periods from seconds to hours.
 * What a step allocates and frees again never raises those. */
#pragma once

#include "base/common.h"

enum {
    GROWTH_SCALES = 4,
    GROWTH_PERIODS = 5,
};

typedef struct {
    float lowest[GROWTH_PERIODS + 1]; /* bytes, the oldest first; the last period is under way */
    float lengths[GROWTH_PERIODS];    /* seconds */
    float seconds;                    /* of the one under way */
    float fastest; /* bytes a second that the present climb has kept up for three periods */
    int settling;  /* periods for which a fall still shows that it swings */
    int count;     /* of whole periods */
} GrowthScale;

typedef struct {
    double shortest; /* seconds that the finest scale covers */
    double factor;   /* by which each next one covers more */
} GrowthSpans;

/* A zeroed one is ready to use. */
typedef struct {
    GrowthScale scales[GROWTH_SCALES];
    GrowthSpans spans;
    double bytes_at_work; /* for its user: the last reading at which the process worked */
} Growth;

typedef struct {
    double bytes_per_second; /* 0 where it does not climb */
    double seconds;          /* that this was seen over */
} Climb;

/* The spans must not change. */
void growth_add(Growth *growth, double bytes, double elapsed, GrowthSpans spans);

/* At the longest of the spans that show it best. A climb that was known already may pause for
 * longer. */
Climb growth_climb(const Growth *growth, bool was_climbing);
