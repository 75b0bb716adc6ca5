/* CUDA_VISIBLE_DEVICES, read as CUDA reads it. NVML itself ignores the variable. */
#pragma once

#include "model/select/device.h"

/* Replaces `devices` with the NVIDIA ones that the setting selects, in its order; NULL selects
 * every GPU. Returns the entry that ended the list early, which is empty when all were good. */
Span cuda_visible_resolve(const Snapshot *snapshot, const char *setting, Devices *devices);

/* Whether an index means the same GPU to CUDA as to NVML. CUDA puts the fastest first, unless
 * `device_order` (CUDA_DEVICE_ORDER, or NULL) says otherwise. */
bool cuda_indices_agree(const Snapshot *snapshot, const char *device_order);
