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

static bool check_machine(const Backfill *backfill, Error *error)
{
    const Snapshot *live = backfill->live;
    const Snapshot *recorded = &backfill->snapshot;
    const char *path = backfill->request.paths[0];
    if (!live)
        return true;
    if ((live->origin == ORIGIN_DEMO) != (recorded->origin == ORIGIN_DEMO))
        return error_set(error, ERROR_FAILURE, "%s has %s data, so it is not shown", path,
                         recorded->origin == ORIGIN_DEMO ? "made-up" : "real");
    if (recorded->gpus.count && value_known(recorded->gpus.items->host))
        return error_set(error, ERROR_FAILURE, "%s is of several hosts, so it is not shown", path);

    /* A container has a name of its own, but its GPUs are the machine's. */
    bool is_same = !recorded->gpus.count || value_same_text(live->host.name, recorded->host.name);
    ARRAY_EACH (gpu, live->gpus) {
        const Gpu *then = snapshot_gpu(recorded, gpu->index);
        is_same |= then && value_same_text(gpu->uuid, then->uuid);
    }
    return is_same || error_set(error, ERROR_FAILURE, "%s is of the host %s, so it is not shown",
                                path, value_text_or(recorded->host.name, "?"));
}

/* Returns whether the stretch has ended. */
static bool read_stretch(Backfill *backfill, double now, double deadline, Error *error)
{
    Snapshot *snapshot = &backfill->snapshot;
    while (backfill->playback && playback_next(backfill->playback, snapshot, error) &&
           check_machine(backfill, error)) {
        filter_apply(&backfill->filter, snapshot);
        double interval = snapshot->interval > 0 ? snapshot->interval
                                                 : playback_subject(backfill->playback)->interval;
        past_add_earlier(&backfill->stretch, snapshot, snapshot->time, now, interval);
        if (clock_monotonic() >= deadline)
            return false;
    }
    return true;
}

bool backfill_read(Backfill *backfill, Past *past, double since, double deadline, Error *error)
{
    bool has_changed = false;
    while (backfill_is_due(backfill, past, since) && clock_monotonic() < deadline) {
        if (!backfill->playback)
            open_stretch(backfill, past, error);
        if (!read_stretch(backfill, past->last_at, deadline, error))
            break;
        past_prepend(past, &backfill->stretch);
        past->since = backfill->stretch_since;
        backfill_stop(backfill);
        has_changed = true;
        if (error->kind)
            backfill->request.count = 0;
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
