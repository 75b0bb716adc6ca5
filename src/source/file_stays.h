/* Reads when a command's processes left the GPU from each of its recordings alone. A merged
 * snapshot cannot show it: there a process is missing as well when only its file has ended, and
 * samples that are most of an interval apart count as one moment. */
#pragma once

#include "model/select/filter.h"
#include "source/playback.h"

/* Call it before the summary gets its first snapshot from `playback`, which has these paths. */
void file_stays_read(Summary *summary, const Playback *playback, char *const *paths, size_t count,
                     const Filter *filter);
