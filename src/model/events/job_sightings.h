/* The jobs of one snapshot as events count them: with lone GPU processes, and with a scheduler's
 * jobs that have GPUs and no process on them. */
#pragma once

#include "model/events/episode.h"

/* Adds an episode for each that has its key, host, `since`, `gpu_row` and facts. */
void job_sightings_find(Episodes *jobs, const Snapshot *snapshot);
