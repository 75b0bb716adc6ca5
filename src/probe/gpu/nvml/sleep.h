/* Which GPUs the kernel has suspended, as on laptops. Starting NVML would wake them. */
#pragma once

#include "probe/gpu/backend.h"

/* As `list_bound` in a GpuBackend. */
void sleep_list_gpus(BoundGpus *gpus);
