#include "probe/gpu/backend.h"

const GpuBackend *const gpu_backends[MOST_BACKENDS + 1] = {&nvml_backend};

double gpu_backends_last_answer_time(void)
{
    double latest = 0;
    EACH_BACKEND (backend) {
        double time = backend->last_answer_time ? backend->last_answer_time() : 0;
        latest = MAX(latest, time);
    }
    return latest;
}
