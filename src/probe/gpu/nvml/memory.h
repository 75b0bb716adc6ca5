/* Memory figures of a GPU or MIG instance, through the best call that the driver has. */
#pragma once

#include "probe/gpu/nvml/result.h"

typedef struct {
    NvResult result;
    Value total, used, free, reserved;
} NvMemoryValues;

NvMemoryValues nv_memory_read(const Nvml *api, NvDevice device);
NvMemoryValues nv_bar1_read(const Nvml *api, NvDevice device);
