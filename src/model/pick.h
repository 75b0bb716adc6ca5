/* Chooses GPUs and MIG instances for new work. */
#pragma once

#include "base/error.h"
#include "model/visible.h"

#define PICK_GROUPS (GROUP_HEALTH | GROUP_XID | GROUP_MODES | GROUP_AWAKE)

typedef struct {
    size_t count;
    double least_free_bytes; /* above 0, a device in use qualifies too if it has this much room */
    bool whole_gpus_only;
} PickRequest;

/* Replaces `devices` with all that qualify, and returns whether they are enough: unused ones first,
 * then by free memory. What cannot be shown to be free and healthy does not qualify. They are whole
 * GPUs if there are enough, and otherwise whichever kind there are more of, as CUDA cannot use GPUs
 * and MIG instances together. The snapshot has its findings. */
bool pick_devices(const Snapshot *snapshot, PickRequest request, Devices *devices);

/* Whether there would be too few even if all were free. */
bool pick_is_hopeless(const Snapshot *snapshot, PickRequest request);

void pick_explain_shortage(const Snapshot *snapshot, PickRequest request, size_t found,
                           Error *error);
