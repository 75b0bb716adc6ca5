#include "source/files/replay.h"

#include "model/snapshot/keys.h"
#include "os/clock.h"

#define SHORTEST_LOOK_PERIOD 0.2 /* seconds between looks for more of a file that is growing */
#define LONGEST_LOOK_PERIOD 2.0
#define LONGEST_BURST 0.05 /* seconds of backlog between two looks at the keyboard */

enum {
    GRAPH_SAMPLES = 320
}; /* played before a target, to fill the graphs */

typedef struct {
    Source source;
    Playback *playback;
    PlayState play;
    bool has_shown;
    Snapshot ahead;
} Replay;

static void go_to(Source *source, double seconds)
{
    Replay *replay = (Replay *)source;
    double lead = GRAPH_SAMPLES * source->demand.interval;
    if (isinf(seconds) && replay->play.at_end)
        return;
    if (seconds <= replay->play.position ||
        (seconds > replay->play.position + 4 * lead && !isinf(seconds)))
        playback_seek(replay->playback, seconds - lead);
    replay->play.target = seconds;
    replay->play.travelling = true;
    replay->play.at_end = false;
    source_hurry(source);
}

static void set_speed(Source *source, double speed)
{
    ((Replay *)source)->play.speed = speed;
}

/* A recording has what it has. */
static void show(Source *source, Shown shown)
{
    (void)source;
    (void)shown;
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
    Source *source = &replay->source;
    bool may_grow = playback_may_grow(replay->playback);
    bool is_news = !replay->play.at_end || may_grow != replay->play.is_following;
    replay->play.at_end = true;
    replay->play.travelling = false;
    replay->play.is_following = may_grow;
    double period = CLAMP(source->demand.interval / 2, SHORTEST_LOOK_PERIOD, LONGEST_LOOK_PERIOD);
    source->wake_at = source->due_at = clock_monotonic() + period;
    if (!error->kind && !replay->has_shown)
        error_set(error, ERROR_FAILURE, "the recording has no samples");
    return error->kind ? SOURCE_FAILED : is_news ? SOURCE_ENDED : SOURCE_WAITING;
}

static bool read_ahead(Replay *replay, Error *error)
{
    return playback_next(replay->playback, &replay->ahead, error) ||
           (!error->kind && playback_look_for_more(replay->playback, error) &&
            playback_next(replay->playback, &replay->ahead, error));
}

static SourceEvent step(Source *source, Snapshot *snapshot, Error *error)
{
    Replay *replay = (Replay *)source;
    double now = clock_monotonic();
    if (now < source->due_at)
        return SOURCE_WAITING;
    if (replay->play.travelling && now > source->due_at + LONGEST_BURST) {
        source_hurry(source);
        return SOURCE_WAITING;
    }
    if (!read_ahead(replay, error))
        return reach_end(replay, error);

    const double slack = source->demand.interval / 2;
    bool arrives = replay->ahead.uptime >= replay->play.target - slack ||
                   (isinf(replay->play.target) && replay->play.travelling &&
                    brings_new_finding(&replay->ahead, snapshot));
    SWAP(*snapshot, replay->ahead);
    replay->play.position_before =
        replay->play.position < snapshot->uptime ? replay->play.position : 0;
    replay->play.position = snapshot->uptime;
    replay->has_shown = true;
    if (replay->play.travelling && !arrives)
        return SOURCE_BACKLOG;
    replay->play.travelling = false;

    /* Once at the end, it keeps up with the recorder, whatever the speed. */
    double pause = replay->play.at_end ? 0 : source->demand.interval / replay->play.speed;
    source->wake_at = source->due_at = now + pause;
    return SOURCE_SNAPSHOT;
}

static void close_replay(Source *source)
{
    Replay *replay = (Replay *)source;
    playback_close(replay->playback);
    snapshot_free(&replay->ahead);
    free(replay);
}

static const SourceMethods methods = {
    .step = step, .close = close_replay, .show = show, .go_to = go_to, .set_speed = set_speed};

Source *source_open_replay(Playback *playback, Error *error)
{
    Replay *replay = malloc(sizeof *replay);
    if (!replay) {
        playback_close(playback);
        error_out_of_memory(error);
        return NULL;
    }
    Demand demand = {.interval = playback_subject(playback)->interval};
    *replay = (Replay){{&methods, demand, .fd = -1, .brings_findings = true, .play = &replay->play},
                       playback,
                       {playback_start_time(playback), .speed = 1}};
    source_hurry(&replay->source);
    return &replay->source;
}
