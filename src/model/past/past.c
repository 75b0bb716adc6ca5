#include "model/past/past.h"

#define CLOCK_JUMP 2.0 /* seconds; as after a suspend, during which uptime stands still */

void past_clock_advance(PastClock *clock, const Snapshot *snapshot)
{
    double shift = snapshot->time > 0 ? snapshot->time - snapshot->uptime : 0;
    if (!clock->has_begun || snapshot->uptime < clock->uptime || shift > clock->shift + CLOCK_JUMP)
        clock->shift = shift;
    *clock = (PastClock){snapshot->uptime + clock->shift, snapshot->uptime, clock->shift,
                         clock->shift - shift, true};
}

Past past_new(PastPlan plan)
{
    return (Past){.history.retention = {plan.keeps_tracks ? PAST_SECONDS : 0, plan.detail},
                  .moments.retention = {plan.keeps_moments ? PAST_SECONDS : 0, plan.detail},
                  .first_at = NAN,
                  .last_at = NAN,
                  .since = NAN};
}

PastPlan past_plan(const Past *past)
{
    return (PastPlan){past->history.retention.detail, past->history.retention.seconds > 0,
                      past->moments.retention.seconds > 0};
}

void past_add(Past *past, const Snapshot *snapshot, double at, double now, double interval)
{
    if (at <= past->last_at) {
        history_truncate(&past->history, at);
        moments_truncate(&past->moments, at);
        onsets_truncate(&past->onsets, at);
        leavers_free(&past->leavers);
    }
    past->first_at = past->first_at < at ? past->first_at : at;
    past->since = past->since < at ? past->since : at;
    past->last_at = at;
    if (past_plan(past).keeps_tracks)
        history_add(&past->history, snapshot, at, now, interval);

    Moments *moments = &past->moments;
    KeptMoment *before = moments->list.count ? &moments->list.items[moments->list.count - 1] : NULL;
    if (leavers_update(&past->leavers, before, snapshot, at) && before)
        before->kind = MAX(before->kind, MOMENT_BEFORE_END);
    bool has_onset = onsets_add(&past->onsets, snapshot, at);
    moments_add(moments, snapshot, at, now, has_onset ? MOMENT_OF_ONSET : MOMENT_ORDINARY);
}

void past_prepend(Past *past, Past *earlier)
{
    history_prepend(&past->history, &earlier->history);
    if (past_plan(past).keeps_moments)
        moments_prepend(&past->moments, &earlier->moments);
    if (!past->leavers.times.count && past->last_at - earlier->last_at < LEAVERS_SECONDS) {
        SWAP(past->leavers, earlier->leavers);
        past->leavers.present_sum = UINT64_MAX; /* so that the next snapshot looks through them */
    }
    onsets_prepend(&past->onsets, &earlier->onsets);
    past->first_at = earlier->first_at < past->first_at ? earlier->first_at : past->first_at;
    past_free(earlier);
}

void past_free(Past *past)
{
    history_free(&past->history);
    moments_free(&past->moments);
    onsets_free(&past->onsets);
    leavers_free(&past->leavers);
    *past = past_new(past_plan(past));
}
