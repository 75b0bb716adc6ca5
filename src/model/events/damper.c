#include "model/events/damper.h"

/* In seconds. Each time that a finding comes back, its end must last longer to be believed. */
#define FIRST_HOLD 10.0
#define HOLD_GROWTH 6
#define LONGEST_HOLD 3600.0
#define REMEMBERED_FOR 3600.0

static void tell(const Damper *damper, const Event *event)
{
    damper->handler.handle(damper->handler.context, event);
}

static void take_beginning(Damper *damper, DampedFinding *known, const Event *event)
{
    const Episode *episode = event->episode;
    if (known && known->is_told) {
        known->due_at = INFINITY;
        return;
    }
    if (episode->finding.severity > damper->mildest)
        return;
    DampedFinding fresh = {*episode, episode_start(episode), true,
                           known ? MIN(known->hold * HOLD_GROWTH, LONGEST_HOLD) : FIRST_HOLD,
                           INFINITY};
    if (known)
        *known = fresh;
    else if (ARRAY_ADD(damper->findings, fresh))
        index_add(&damper->index, episode->key, damper->findings.count - 1);
    tell(damper, &(Event){EVENT_FINDING_BEGAN, event->time, episode});
}

void damper_take(Damper *damper, const Event *event, double now)
{
    size_t position = index_find(&damper->index, event->episode->key);
    DampedFinding *known = position == INDEX_NONE ? NULL : &damper->findings.items[position];
    if (event->kind == EVENT_JOB_ENDED && damper->tells_of_jobs)
        tell(damper, event);
    if (event->kind == EVENT_FINDING_BEGAN)
        take_beginning(damper, known, event);
    if (event->kind == EVENT_FINDING_CLEARED && known && known->is_told) {
        Severity told = known->episode.finding.severity;
        double start_uptime = known->episode.start_uptime;
        known->episode = *event->episode;
        known->episode.start_uptime = start_uptime;
        known->episode.since = known->began;
        known->episode.finding.severity = MIN(told, event->episode->finding.severity);
        bool is_final = event->episode->end_reason == END_JOB_ENDED;
        known->due_at = is_final ? now : now + known->hold;
    }
}

void damper_advance(Damper *damper, double now)
{
    ARRAY_EACH (finding, damper->findings) {
        if (!finding->is_told || isinf(finding->due_at) || finding->due_at > now)
            continue;
        finding->is_told = false;
        finding->forget_at = now + REMEMBERED_FOR;
        tell(damper, &(Event){EVENT_FINDING_CLEARED, finding->episode.gone, &finding->episode});
    }
    ARRAY_KEEP(finding, damper->findings, finding->is_told || now < finding->forget_at);
    if (damper->findings.count != damper->index.count)
        INDEX_ARRAY(&damper->index, finding, damper->findings, finding->episode.key);
}

void damper_free(Damper *damper)
{
    ARRAY_FREE(damper->findings);
    index_free(&damper->index);
}
