#include "model/summary/period.h"

bool period_begin(Period *period, double now)
{
    if (period->depth++)
        return false;
    period->began_at = now;
    period->has_opened = period->awaits_closing; /* then it has hardly been away */
    period->awaits_closing = false;
    return !period->was_brief;
}

bool period_end(Period *period, double now)
{
    if (--period->depth)
        return false;
    period->seconds += now - period->began_at;
    period->was_brief = now - period->began_at < PERIOD_SHORTEST;
    period->awaits_closing = period->has_opened && !period->was_brief;
    return period->awaits_closing;
}

bool period_add(Period *period, const Snapshot *snapshot)
{
    if (period->awaits_closing) {
        summary_add_at(&period->summary, snapshot, SAMPLE_CLOSING);
        period->awaits_closing = false;
        return true;
    }
    if (!period->depth || snapshot->uptime < period->began_at)
        return false;
    summary_add_at(&period->summary, snapshot, period->has_opened ? SAMPLE_WITHIN : SAMPLE_OPENING);
    period->has_opened = true;
    return true;
}

double period_seconds(const Period *period, double now)
{
    return period->seconds + (period->depth ? now - period->began_at : 0);
}

bool period_sum_up(const Period *period, double now, Summary *result)
{
    if (!summary_copy(result, &period->summary))
        return false;
    result->subject.run_seconds = value_number(period_seconds(period, now));
    summary_finish(result);
    return true;
}
