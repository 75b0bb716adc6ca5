#include "model/summary/stretch.h"

bool stretch_begin(Stretch *stretch, double now)
{
    if (stretch->depth++)
        return false;
    stretch->began_at = now;
    stretch->has_opened = stretch->awaits_closing; /* then it has hardly been away */
    stretch->awaits_closing = false;
    return !stretch->was_brief;
}

bool stretch_end(Stretch *stretch, double now)
{
    if (--stretch->depth)
        return false;
    stretch->seconds += now - stretch->began_at;
    stretch->was_brief = now - stretch->began_at < STRETCH_SHORTEST;
    stretch->awaits_closing = stretch->has_opened && !stretch->was_brief;
    return stretch->awaits_closing;
}

bool stretch_add(Stretch *stretch, const Snapshot *snapshot)
{
    if (stretch->awaits_closing) {
        summary_add_at(&stretch->summary, snapshot, SAMPLE_CLOSING);
        stretch->awaits_closing = false;
        return true;
    }
    if (!stretch->depth || snapshot->uptime < stretch->began_at)
        return false;
    summary_add_at(&stretch->summary, snapshot,
                   stretch->has_opened ? SAMPLE_WITHIN : SAMPLE_OPENING);
    stretch->has_opened = true;
    return true;
}

double stretch_seconds(const Stretch *stretch, double now)
{
    return stretch->seconds + (stretch->depth ? now - stretch->began_at : 0);
}

bool stretch_sum_up(const Stretch *stretch, double now, Summary *result)
{
    if (!summary_copy(result, &stretch->summary))
        return false;
    result->subject.run_seconds = value_number(stretch_seconds(stretch, now));
    summary_finish(result);
    return true;
}
