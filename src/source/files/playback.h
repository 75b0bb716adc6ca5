/* Several files as one run of snapshots: those of one moment merged, and the others in turn. */
#pragma once

#include "model/summary/summary.h"
#include "source/files/inputs.h"

typedef struct Playback Playback;

/* Every file is checked now; each is open only while it is being read. */
Playback *playback_open(InputRequest request, Error *error);
void playback_close(Playback *playback);

/* False at the end, and on an error, which is then set. Snapshots come with jobs and findings, and
 * their uptime is the seconds since the first. */
bool playback_next(Playback *playback, Snapshot *snapshot, Error *error);

/* For a playback that follows, at its end: whether more may come, and whether it has. */
bool playback_may_grow(const Playback *playback);
bool playback_look_for_more(Playback *playback, Error *error);

/* Goes back or forward to some time before the one given, in seconds since the first snapshot. */
void playback_seek(Playback *playback, double seconds);

/* Closes a summary of all its snapshots with what the files say of their end. */
void playback_finish_summary(const Playback *playback, Summary *summary);

const Inputs *playback_inputs(const Playback *playback);
const Subject *playback_subject(const Playback *playback);
double playback_start_time(const Playback *playback);
double playback_share_done(const Playback *playback);
