/* Laptop GPUs that the kernel has suspended, which starting NVML would wake. */
#pragma once

#include "probe/gpu/backend.h"

/* True, with the list filled in bus order, when there are NVIDIA GPUs and all are suspended. */
bool sleep_all_gpus_suspended(SleepingGpus *gpus);
