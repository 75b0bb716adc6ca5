#include "model/summary/timeline.h"

static void merge(Bucket *into, Bucket other)
{
    if (other.seconds == 0)
        return;
    if (into->seconds == 0) {
        *into = other;
        return;
    }
    into->seconds += other.seconds;
    into->mean += (other.mean - into->mean) * other.seconds / into->seconds;
    into->low = MIN(into->low, other.low);
    into->high = MAX(into->high, other.high);
}

void timeline_add(Timeline *timeline, size_t first, size_t last, Value value, double seconds)
{
    if (!value_known(value))
        return;
    timeline->peak = timeline->seconds > 0 ? MAX(timeline->peak, value.number) : value.number;
    timeline->sum += value.number * seconds;
    timeline->seconds += seconds;

    float number = (float)value.number;
    Bucket share = {number, number, number, (float)(seconds / (double)(last - first + 1))};
    for (size_t i = first; i <= last; i++)
        merge(&timeline->buckets[i], share);
}

Bucket timeline_span(const Timeline *timeline, size_t first, size_t end)
{
    Bucket span = {0};
    for (size_t i = first; i < MIN(end, TIMELINE_BUCKETS); i++)
        merge(&span, timeline->buckets[i]);
    return span;
}

void timeline_coarsen(Timeline *timeline)
{
    for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
        timeline->buckets[i] = timeline_span(timeline, 2 * i, 2 * i + 2);
}

Value timeline_mean(const Timeline *timeline)
{
    return timeline->seconds > 0 ? value_number(timeline->sum / timeline->seconds)
                                 : value_unknown(VALUE_STALE);
}

Value timeline_peak(const Timeline *timeline)
{
    return timeline->seconds > 0 ? value_number(timeline->peak) : value_unknown(VALUE_STALE);
}
