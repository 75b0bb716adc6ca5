#include "probe/gpu/backend.h"

const GpuBackend *const gpu_backends[MOST_BACKENDS + 1] = {&nvml_backend, &amd_backend,
                                                           &intel_backend};
