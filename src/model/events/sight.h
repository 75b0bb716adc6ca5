/* Whether a snapshot would have a job or a finding, were it still there. */
#pragma once

#include "model/events/episode.h"

/* What must be in view for that. */
typedef enum {
    SIGHT_NOTHING,
    SIGHT_HOST,

    /* Of a GPU. */
    SIGHT_JOBS,
    SIGHT_USE,  /* for findings about that */
    SIGHT_HANG, /* of the driver */
    SIGHT_HARDWARE,
    SIGHT_COUNT
} Sight;

Sight sight_needed_for(const Episode *episode);

/* `gpu` is the episode's, or NULL if the snapshot lacks it. Among several hosts, that says only
 * that its host is silent. */
bool sight_is_clear(Sight sight, const Snapshot *snapshot, const Gpu *gpu);

/* A GPU's host and its index there, whichever card is in it. */
GpuKey gpu_place(const Snapshot *snapshot, const Gpu *gpu);
