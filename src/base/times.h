/* Clock times as people type and read them. Inside, they are Unix seconds. */
#pragma once

#include "base/format.h"

#include <math.h>

/* Both ends belong to it, so that the hours of neighbouring ranges add up. 0 leaves an end open. */
typedef struct {
    double since, until;
} TimeRange;

static inline double range_end(TimeRange range)
{
    return range.until > 0 ? range.until : INFINITY;
}

#define TIME_EXAMPLES "2h, 7d, yesterday, 22:00, '2026-12-25 14:05' or 2026-12-25T14:05:00Z"

/* Takes a length of time before `now`, or a day, a time of day or both. A time without a zone is
 * local, and one without a day is the latest that has passed. */
bool time_parse(const char *text, double now, double *time);

/* In the local zone, as strftime would. */
Formatted time_format_local(const char *form, double time);

#define TIME_WITH_DAY "%Y-%m-%d %H:%M:%S"
#define TIME_OF_DAY "%H:%M:%S"

/* Whether a time of day alone would be ambiguous between the two. */
bool times_span_days(double first, double last);
