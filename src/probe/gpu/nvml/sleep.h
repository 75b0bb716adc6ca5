/* Laptop GPUs that the kernel has suspended, which starting NVML would wake. */
#pragma once

#include "base/array.h"

typedef struct {
    char bus_id[32]; /* as NVML spells it */
} SleepingGpu;

typedef ARRAY(SleepingGpu) SleepingGpus;

/* True, with the list filled in bus order, when there are NVIDIA GPUs and all are suspended. */
bool sleep_all_gpus_suspended(SleepingGpus *gpus);
