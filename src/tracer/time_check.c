#include "tracer/time_check.h"

#include "tracer/unions.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

bool time_check_is_interval(const Delivery *delivery, uint64_t start, uint64_t end)
{
    return end != 0 && start <= end && end <= UNIONS_LAST_TIME &&
           end - start <= delivery->trace_age + TIME_CHECK_SLACK;
}

static bool is_near_the_others(const TimeCheck *check, const Delivery *delivery, uint64_t end)
{
    uint64_t latest_possible = MAX(check->latest_end, check->anchor + delivery->trace_age);
    return end <= latest_possible + TIME_CHECK_SLACK &&
           end + delivery->held_for + TIME_CHECK_SLACK >= check->latest_end;
}

bool time_check_is_settled(const TimeCheck *check)
{
    return check->accepted_count >= TIME_CHECK_SAMPLE;
}

bool time_check_anchor(TimeCheck *check, const Delivery *delivery, uint64_t *ends, size_t count)
{
    size_t far = 0;
    for (size_t i = 0; i < count; i++)
        if (!check->anchor || !is_near_the_others(check, delivery, ends[i]))
            ends[far++] = ends[i];
    check->far_count += far;
    if (far == 0 || check->far_count <= check->accepted_count + count - far)
        return false;
    qsort(ends, far, sizeof *ends, by_value);
    *check = (TimeCheck){ends[far / 2], ends[far / 2], .bad_surplus = check->bad_surplus};
    return true;
}

bool time_check_accepts(TimeCheck *check, const Delivery *delivery, uint64_t start, uint64_t end)
{
    if (!time_check_is_interval(delivery, start, end) ||
        !is_near_the_others(check, delivery, end)) {
        check->bad_surplus += !delivery->is_forced;
        return false;
    }
    check->bad_surplus -= check->bad_surplus > 0;
    check->accepted_count++;
    check->latest_end = MAX(check->latest_end, end);
    return true;
}

bool time_check_has_given_up(const TimeCheck *check)
{
    return check->bad_surplus >= TIME_CHECK_PATIENCE;
}
