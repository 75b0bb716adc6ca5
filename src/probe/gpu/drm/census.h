/* Who is on any of the machine's DRM devices. It is taken once a round, by whichever GPU's reading
 * comes first, and reads no file that a hung GPU could hold up. Any thread may call these. */
#pragma once

#include "probe/gpu/drm/descriptors.h"
#include "probe/gpu/drm/kfd_processes.h"

/* One GPU's copy. Starts zeroed. */
typedef struct {
    unsigned number;
    DrmDescriptors descriptors;
    KfdUses kfd_uses;
    bool misses_some, kfd_has_failed;
    bool kfd_pids_resolve; /* they are those of the /proc in use */
} Census;

void census_take(Census *census);

/* For a GPU whose readings show that someone is missing. It looks at everyone, and returns true,
 * unless that was done too recently. */
bool census_retake(Census *census);

/* When it last got on; monotonic. */
double census_progress_time(void);
