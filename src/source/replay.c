#include "source/replay.h"

#include "model/snapshot/keys.h"
#include "os/clock.h"

#define LONGEST_BURST 0.05 /* seconds of backlog between two looks at the keyboard */

enum {
    GRAPH_SAMPLES = 320
}; /* played before a target, to fill the graphs */

void replay_go_to(Replay *replay, double seconds)
{
    double lead = GRAPH_SAMPLES * replay->source.demand.interval;
    if (seconds <= replay->position || seconds > replay->position + 4 * lead)
        playback_seek(replay->playback, seconds - lead);
    replay->target = seconds;
    replay->travelling = true;
    replay->seeks_finding = replay->at_end = false;
    source_hurry(&replay->source);
}

void replay_go_to_next_finding(Replay *replay)
{
    replay->target = INFINITY;
    replay->travelling = replay->seeks_finding = !replay->at_end;
    source_hurry(&replay->source);
}

static bool brings_new_finding(const Snapshot *next, const Snapshot *shown)
{
    Index known = {0};
    INDEX_ARRAY(&known, finding, shown->findings, KEY(finding_key(finding)));
    bool any_is_new = false;
    ARRAY_EACH (finding, next->findings)
        any_is_new |= !index_has(&known, KEY(finding_key(finding)));
    index_free(&known);
    return any_is_new;
}

static SourceEvent reach_end(Replay *replay, Error *error)
{
    replay->at_end = true;
    replay->travelling = false;
    replay->source.wake_at = replay->source.due_at = INFINITY;
    if (!error->kind && !replay->has_shown)
        error_set(error, ERROR_FAILURE, "the recording has no samples");
    return error->kind ? SOURCE_FAILED : SOURCE_ENDED;
}

static SourceEvent step(Source *source, Snapshot *snapshot, Error *error)
{
    Replay *replay = (Replay *)source;
    double now = clock_monotonic();
    if (now < source->due_at)
        return SOURCE_WAITING;
    if (replay->travelling && now > source->due_at + LONGEST_BURST) {
        source_hurry(source);
        return SOURCE_WAITING;
    }
    if (!playback_next(replay->playback, &replay->ahead, error))
        return reach_end(replay, error);

    const double slack = source->demand.interval / 2;
    bool arrives = replay->ahead.uptime >= replay->target - slack ||
                   (replay->seeks_finding && brings_new_finding(&replay->ahead, snapshot));
    SWAP(*snapshot, replay->ahead);
    replay->position_before = replay->position < snapshot->uptime ? replay->position : 0;
    replay->position = snapshot->uptime;
    replay->has_shown = true;
    if (replay->travelling && !arrives)
        return SOURCE_BACKLOG;
    replay->travelling = replay->seeks_finding = false;
    source->wake_at = source->due_at = now + source->demand.interval / replay->speed;
    return SOURCE_SNAPSHOT;
}

static void close_replay(Source *source)
{
    Replay *replay = (Replay *)source;
    playback_close(replay->playback);
    snapshot_free(&replay->ahead);
    free(replay);
}

static const SourceMethods methods = {.step = step, .close = close_replay};

Replay *source_as_replay(Source *source)
{
    return source->methods == &methods ? (Replay *)source : NULL;
}

Source *source_open_replay(Playback *playback, Error *error)
{
    Replay *replay = malloc(sizeof *replay);
    if (!replay) {
        playback_close(playback);
        error_out_of_memory(error);
        return NULL;
    }
    Demand demand = {.interval = playback_subject(playback)->interval};
    *replay = (Replay){{&methods, demand, .fd = -1, .brings_findings = true}, playback, .speed = 1};
    source_hurry(&replay->source);
    return &replay->source;
}
