#include "tracer/time_check.h"

#include "tracer/unions.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void time_check_anchor(TimeCheck *check, uint64_t *ends, size_t count)
{
    qsort(ends, count, sizeof *ends, by_value);
    check->anchor = check->latest_end = count > 0 ? ends[count / 2] : 0;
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

bool time_check_accepts(TimeCheck *check, const Delivery *delivery, uint64_t start, uint64_t end)
{
    if (!time_check_is_interval(delivery, start, end) ||
        !is_near_the_others(check, delivery, end)) {
        check->bad_surplus += !delivery->is_forced;
        return false;
    }
    check->bad_surplus -= check->bad_surplus > 0;
    check->latest_end = MAX(check->latest_end, end);
    return true;
}

bool time_check_has_given_up(const TimeCheck *check)
{
    return check->bad_surplus >= TIME_CHECK_PATIENCE;
}
