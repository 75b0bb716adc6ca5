/* A value over any length of time in fixed memory. When time outgrows the buckets, they merge in
 * pairs, and each keeps its lowest and highest value, so no peak is lost. */
#pragma once

#include "model/schema/value.h"

enum {
    TIMELINE_BUCKETS = 360
};

typedef struct {
    float low, high, mean, seconds; /* empty while `seconds` is 0 */
} Bucket;

/* A zeroed one is ready to use. */
typedef struct {
    Bucket buckets[TIMELINE_BUCKETS];
    double sum, seconds, peak; /* exact, over all time */
} Timeline;

/* Adds a value that held for `seconds`, to buckets `first` to `last`. Unknown values add nothing.
 */
void timeline_add(Timeline *timeline, size_t first, size_t last, Value value, double seconds);

void timeline_coarsen(Timeline *timeline);

/* Buckets `first` up to `end` as one. */
Bucket timeline_span(const Timeline *timeline, size_t first, size_t end);

Value timeline_mean(const Timeline *timeline);
Value timeline_peak(const Timeline *timeline);
