/* Chooses GPUs and MIG instances for new work. */
#pragma once

#include "base/error.h"
#include "model/select/obstacle.h"
#include "model/select/visible.h"

#define PICK_DEMAND                                                                                \
    ((Demand){(GROUPS_FOR_FINDINGS & ~GROUP_JOBS) | GROUP_MODES | GROUP_ALLOCATIONS,               \
              .wakes = true, .eager = true, .usual_vendors = VENDORS_NVIDIA})

typedef struct {
    size_t count;
    double least_free_bytes; /* above 0, a device in use qualifies too if it has this much room */
    bool whole_gpus_only;
} PickRequest;

/* Adds the first `count` as a value for their vendor's variable. The rest is as for
 * visible_add_entry. */
void pick_add_value(Buffer *out, const GpuList *all, const Devices *devices, size_t count,
                    bool by_index, const Visibility *visibility);

/* Replaces `devices` with all that qualify, and returns whether they are enough: unused ones first,
 * then by free memory. What cannot be shown to be free and healthy does not qualify. They are whole
 * GPUs if there are enough, and otherwise whichever kind there are more of, as CUDA cannot use GPUs
 * and MIG instances together. The snapshot has its findings. */
bool pick_devices(const Snapshot *snapshot, PickRequest request, Devices *devices);

/* Whether there would be too few even if all were free. */
bool pick_is_hopeless(const Snapshot *snapshot, PickRequest request);

/* Sets the error to how many were wanted and found. */
void pick_explain_shortage(const Snapshot *snapshot, PickRequest request, size_t found,
                           Error *error);

/* Adds a sentence on why each GPU or instance that does not qualify does not, with `separator`
 * before each. */
void pick_add_reasons(Buffer *out, const Snapshot *snapshot, PickRequest request,
                      const char *separator);
