/* What a summary of files needs beside their snapshots. */
#pragma once

#include "model/select/filter.h"
#include "source/files/playback.h"

/* Call it before the summary gets its first snapshot, and playback_finish_summary after its last.
 * It sets the subject, and warns of files that are of different runs. */
void files_begin_summary(Summary *summary, const Playback *playback, const Filter *filter);

/* Filters a snapshot that the summary is about to get. A GPU's time is still divided among all who
 * shared it. */
void files_filter_for_summary(Summary *summary, Snapshot *snapshot, const Filter *filter);
