/* A source that plays recordings at the pace at which they were taken, and can be steered. */
#pragma once

#include "source/playback.h"
#include "source/source.h"

/* Takes over the playback, even when it fails. */
Source *source_open_replay(Playback *playback, Error *error);

typedef struct {
    Source source;
    Playback *playback;
    double speed;
    double position_before; /* of the snapshot before the one on show, however long ago */
    double position;        /* seconds from the start to the snapshot on show */
    bool has_shown, at_end;

    /* While it is travelling, snapshots pass as backlog, even if the view is paused. */
    bool travelling, seeks_finding;
    double target;
    Snapshot ahead;
} Replay;

/* NULL for a source of another kind. */
Replay *source_as_replay(Source *source);

/* Goes to the first snapshot at or after this many seconds from the start, or to the last. */
void replay_go_to(Replay *replay, double seconds);

/* Goes on to the next snapshot in which a finding begins, or to the last. */
void replay_go_to_next_finding(Replay *replay);
