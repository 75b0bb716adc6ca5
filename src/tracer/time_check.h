/* Tells usable timestamps from bad ones.
 *
 * CUPTI's clock differs between systems, so its times are compared only with each other, and with
 * how long the trace has run. */
#pragma once

#include "tracer/system.h"

#define TIME_CHECK_SLACK (60 * SECOND)

enum {
    /* So many more bad records than good ones mean that they persist. */
    TIME_CHECK_PATIENCE = 1000,
    /* So many records that agree settle which times are the good ones. */
    TIME_CHECK_SAMPLE = 31,
};

/* How a buffer came from CUPTI. */
typedef struct {
    uint64_t trace_age; /* no work can be longer, or further from other work */
    uint64_t held_for;  /* how long CUPTI had the buffer, and so how old its records can be */
    bool is_forced;     /* so that unfinished work, which has no times, is to be expected */
} Delivery;

/* Starts zeroed. */
typedef struct {
    uint64_t anchor; /* the end of some early work; 0 until there is one */
    uint64_t latest_end;
    uint64_t accepted_count, far_count; /* since the anchor was set; the second until it settles */
    unsigned bad_surplus;
} TimeCheck;

/* Whether the times make sense by themselves. */
bool time_check_is_interval(const Delivery *delivery, uint64_t start, uint64_t end);

bool time_check_is_settled(const TimeCheck *check);

/* Until then, wants the first ends of each buffer, and overwrites them. Once most ends are far
 * from the anchor, it moves to their median and returns true: what it accepted before was bad. */
bool time_check_anchor(TimeCheck *check, const Delivery *delivery, uint64_t *ends, size_t count);

bool time_check_accepts(TimeCheck *check, const Delivery *delivery, uint64_t start, uint64_t end);

bool time_check_has_given_up(const TimeCheck *check);
