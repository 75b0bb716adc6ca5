/* Turns readings of a growing counter into a rate. A zeroed Rate is ready to use. */
#pragma once

#include "model/schema/value.h"

typedef struct {
    Value count;
    double time;
} Rate;

/* The growth per second since the last call. Stale on the first call and after a counter reset. */
static inline Value rate_update(Rate *rate, Value count, double now)
{
    Rate before = *rate;
    *rate = (Rate){count, now};
    if (!value_known(count))
        return count;
    if (!value_known(before.count) || count.number < before.count.number || now <= before.time)
        return value_unknown(VALUE_STALE);
    return value_number((count.number - before.count.number) / (now - before.time));
}
