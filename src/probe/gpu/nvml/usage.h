/* The driver's per-process utilisation: means over the time since a cursor that we pass back. */
#pragma once

#include "base/array.h"
#include "probe/gpu/nvml/result.h"

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(NvProcessSample) samples; /* plausible ones, at most one per pid */
    ValueStatus status;
    bool absent_means_idle; /* false after junk, which may have been the missing process's sample */
    uint64_t cursor;        /* Unix microseconds */
} NvUsage;

/* `gpu_util` is the whole GPU's figure, against which an empty answer is checked. */
void nv_usage_read(NvUsage *usage, const Nvml *api, NvDevice device, Value gpu_util);

/* Starts afresh, as when no one is using the GPU. */
void nv_usage_reset(NvUsage *usage, ValueStatus status);
