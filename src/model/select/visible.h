/* The devices that a process's environment lets it use, as each vendor's runtime reads it. */
#pragma once

#include "base/buffer.h"
#include "model/select/device.h"

/* The variables' values; NULL where they are not set. */
typedef struct {
    const char *cuda; /* CUDA_VISIBLE_DEVICES, which HIP follows too unless it has its own */
    const char *rocr, *hip;
    const char *ze_mask, *ze_hierarchy;
} Visibility;

/* `lookup` is getenv, or the like. */
Visibility visibility_read(char *(*lookup)(const char *name));
Visibility visibility_of(const Process *process);

bool visibility_is_set(const Visibility *visibility);

/* Adds those that are set, as NAME='value'. */
void visibility_describe(Buffer *out, const Visibility *visibility);

/* Replaces `devices` with those that are visible. Where one vendor's variable chooses among its
 * GPUs, those of a vendor whose variables are not set are left out. */
void visible_resolve(const Snapshot *snapshot, const Visibility *visibility, Devices *devices);

/* These add one vendor's, in the order in which its runtime numbers them. Each returns the entry
 * that ended a list early, which is empty when all were good. */
Span visible_add_amd(const Snapshot *snapshot, const Visibility *visibility, Devices *devices);
Span visible_add_intel(const Snapshot *snapshot, const Visibility *visibility, Devices *devices);

/* Adds what selects the device in CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES or ZE_AFFINITY_MASK:
 * its UUID where the runtime knows that and `by_index` is not asked for. `all` has every GPU. */
void visible_add_entry(Buffer *out, const GpuList *all, Device device, bool by_index,
                       const Visibility *visibility);
