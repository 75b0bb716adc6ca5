/* GPU performance metrics (GPM), which Hopper and later compute from two samples. */
#pragma once

#include "probe/gpu/nvml/result.h"

/* A zeroed one is ready to use. */
typedef struct {
    NvGpmSample older, newer;
    bool supported;
    double older_at; /* monotonic time of `older`; 0 while there is none */
} NvGpm;

typedef struct {
    Value sm_activity, sm_occupancy, tensor_activity, dram_activity, graphics_activity;
} NvGpmValues;

/* Gives the means since the previous call, for a whole GPU (NV_NO_INSTANCE) or one GPU instance.
 * Returns false, leaving `values` alone, when there is no earlier sample to compare with.
 * `timeout` is as for nv_exclusive_enter. */
bool nv_gpm_read(NvGpm *gpm, const Nvml *api, NvDevice device, unsigned gpu_instance,
                 double timeout, NvGpmValues *values);

void nv_gpm_free(NvGpm *gpm, const Nvml *api);
