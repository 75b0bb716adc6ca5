/* Chooses GPUs and MIG instances for new work. */
#pragma once

#include "model/visible.h"

typedef struct {
    double least_free_bytes; /* above 0, a device in use qualifies too if it has this much room */
    bool mig_instances;      /* instead of whole GPUs; CUDA cannot use the two together */
} PickRules;

/* Replaces `devices` with all that qualify: unused ones first, then by free memory. What cannot be
 * shown to be free and healthy does not qualify. The snapshot has its findings. */
void pick_candidates(const Snapshot *snapshot, PickRules rules, Devices *devices);
