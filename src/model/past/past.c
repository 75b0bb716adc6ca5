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

static MomentKind extend(Past *past, const Snapshot *snapshot, double at, double now,
                         double interval)
{
    past->first_at = past->first_at < at ? past->first_at : at;
    past->since = past->since < at ? past->since : at;
    past->last_at = at;
    if (past_plan(past).keeps_tracks)
        history_add(&past->history, snapshot, at, now, interval);
    return onsets_add(&past->onsets, snapshot, at) ? MOMENT_OF_ONSET : MOMENT_ORDINARY;
}

void past_add(Past *past, const Snapshot *snapshot, double at, double interval)
{
    if (at <= past->last_at) {
        history_truncate(&past->history, at);
        moments_truncate(&past->moments, at);
        onsets_truncate(&past->onsets, at);
        leavers_free(&past->leavers);
    }
    const Moments *moments = &past->moments;
    KeptMoment *before = moments->list.count ? &moments->list.items[moments->list.count - 1] : NULL;
    if (leavers_update(&past->leavers, before, snapshot, at) && before)
        before->kind = MAX(before->kind, MOMENT_BEFORE_END);
    moments_add(&past->moments, snapshot, at, at, extend(past, snapshot, at, at, interval));
}

void past_add_earlier(Past *past, const Snapshot *snapshot, double at, double now, double interval)
{
    if (at <= past->last_at)
        return;
    MomentKind kind = extend(past, snapshot, at, now, interval);
    const KeptMoment *before = moments_until(&past->moments, at);
    bool is_due = !before || at - before->at > moments_spacing(&past->moments, now - at) / 4;
    if (past_plan(past).keeps_moments && (kind != MOMENT_ORDINARY || is_due))
        moments_add(&past->moments, snapshot, at, now, kind);
}

void past_prepend(Past *past, Past *earlier)
{
    history_prepend(&past->history, &earlier->history);
    moments_prepend(&past->moments, &earlier->moments);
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
