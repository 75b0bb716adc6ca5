#include "source/files/backfill.h"

#include "os/clock.h"

/* In seconds. Stretches get longer as they get older, so a graph fills from the right. */
#define SHORTEST_STRETCH 900.0
#define LONGEST_STRETCH 7200.0
#define TIME_PRECISION 0.002 /* of a recording */

bool backfill_is_due(const Backfill *backfill, const Past *past, double since)
{
    return backfill->request.count && MAX(since, backfill->request.range.since) < past->since &&
           past->since > SHORTEST_STRETCH; /* a log may have no dates */
}

static void open_stretch(Backfill *backfill, const Past *past, Error *error)
{
    InputRequest request = backfill->request;
    double length = CLAMP(past->last_at - past->since, SHORTEST_STRETCH, LONGEST_STRETCH);
    backfill->stretch_since = MAX(past->since - length, MAX(request.range.since, 1));
    backfill->stretch = past_new(past_plan(past));
    request.range = (TimeRange){backfill->stretch_since, past->since - TIME_PRECISION};
    request.follows = false;
    backfill->playback = playback_open(request, error);
    if (error->cause == CAUSE_OUT_OF_RANGE)
        *error = (Error){0};
}

/* A container has a name of its own, but its GPUs are the machine's. */
static bool is_of_machine(const Snapshot *recorded, const Snapshot *live)
{
    bool is_same = !recorded->gpus.count || value_same_text(live->host.name, recorded->host.name);
    ARRAY_EACH (gpu, recorded->gpus) {
        if (key_value(gpu->host) != key_value(recorded->gpus.items->host) ||
            !value_same_number(gpu->index, gpu_own_index(gpu)))
            return false; /* it was merged with another host's */
        const Gpu *now = snapshot_gpu(live, gpu->index);
        is_same |= now && value_same_text(gpu->uuid, now->uuid);
    }
    return is_same;
}

static bool check_machine(const Backfill *backfill, Error *warning)
{
    const Snapshot *live = backfill->live;
    const Snapshot *recorded = &backfill->snapshot;
    const char *path = backfill->request.paths[0];
    if (live && (live->origin == ORIGIN_DEMO) != (recorded->origin == ORIGIN_DEMO))
        return error_set(warning, ERROR_FAILURE, "left out the %s data in %s",
                         recorded->origin == ORIGIN_DEMO ? "made-up" : "real", path);
    return !live || is_of_machine(recorded, live) ||
           error_set(warning, ERROR_FAILURE, "left out samples of other hosts, such as %s, in %s",
                     value_text_or(recorded->host.name, "?"), path);
}

/* Returns whether the stretch has ended. */
static bool read_stretch(Backfill *backfill, double now, double deadline, Error *error)
{
    Snapshot *snapshot = &backfill->snapshot;
    while (backfill->playback && playback_next(backfill->playback, snapshot, error)) {
        if (check_machine(backfill, &backfill->warning) &&
            !(snapshot->time <= backfill->stretch.last_at)) {
            filter_apply(&backfill->filter, snapshot);
            double interval = snapshot->interval > 0
                                  ? snapshot->interval
                                  : playback_subject(backfill->playback)->interval;
            past_add(&backfill->stretch, snapshot, snapshot->time, now, interval);
        }
        if (clock_monotonic() >= deadline)
            return false;
    }
    return true;
}

bool backfill_read(Backfill *backfill, Past *past, double since, double deadline)
{
    bool has_changed = false;
    Error error = {0};
    while (backfill_is_due(backfill, past, since) && clock_monotonic() < deadline) {
        if (!backfill->playback)
            open_stretch(backfill, past, &error);
        if (!read_stretch(backfill, past->last_at, deadline, &error))
            break;
        past_prepend(past, &backfill->stretch);
        past->since = backfill->stretch_since;
        backfill_stop(backfill);
        has_changed = true;
        if (error.kind) {
            backfill->request.count = 0;
            backfill->warning = error;
        }
    }
    return has_changed;
}

void backfill_stop(Backfill *backfill)
{
    if (backfill->playback)
        playback_close(backfill->playback);
    backfill->playback = NULL;
    past_free(&backfill->stretch);
    snapshot_free(&backfill->snapshot);
}
