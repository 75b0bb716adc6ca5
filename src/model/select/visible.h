/* CUDA_VISIBLE_DEVICES, read as CUDA reads it. NVML itself ignores the variable. */
#pragma once

#include "model/snapshot/snapshot.h"

typedef struct {
    const Gpu *gpu;
    const MigInstance *mig; /* NULL for a whole GPU */
} Device;

typedef ARRAY(Device) Devices;

/* Replaces `devices` with those that the setting selects, in its order; NULL selects every GPU.
 * Returns the entry that ended the list early, which is empty when all were good. */
Span visible_resolve(const Snapshot *snapshot, const char *setting, Devices *devices);

/* Whether an index means the same GPU to CUDA as to NVML. CUDA puts the fastest first, unless
 * `device_order` (CUDA_DEVICE_ORDER, or NULL) says otherwise. */
bool visible_indices_agree(const Snapshot *snapshot, const char *device_order);

/* The one GPU or MIG instance whose UUID starts with `prefix`; zeroed if none or several do. */
Device device_by_uuid(const Snapshot *snapshot, Span prefix);

bool devices_include(const Devices *devices, Value gpu_index);
