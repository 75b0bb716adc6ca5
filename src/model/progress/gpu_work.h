/* Tells a GPU that works from one that only looks busy. */
#pragma once

#include "model/snapshot/snapshot.h"

typedef enum {
    GPU_WORK_UNKNOWN,
    GPU_IDLE,
    GPU_SPINNING, /* as in a collective that waits: always in a kernel, at idle power, without
                     traffic */
    GPU_WORKING,
} GpuWork;

/* In each, `gpu` may be NULL, and `sm_percent` is that of a process on it. */

/* That figure or, where the driver has none, the GPU's if it can only be this process's. */
Value gpu_sm_share(const Gpu *gpu, Value sm_percent);

GpuWork gpu_work_of(const Gpu *gpu, Value sm_percent);

/* Whether it is always busy, with readings that are missing or fit light work as well as a spin. */
bool gpu_could_spin(const Gpu *gpu, Value sm_percent);

/* Whether it moves data or draws power, as waiting never does. */
bool gpu_shows_work(const Gpu *gpu);

/* Whether the process does no more on it than to load a model would. */
bool gpu_at_most_copies(const Gpu *gpu, Value sm_percent);

/* How busy the GPU is with anyone's work; NaN if that is unknown. */
double gpu_busy_percent(const Gpu *gpu, Value sm_percent);

/* Whether the driver has stopped answering for it. That is evidence neither way. */
bool gpu_is_stale(const Gpu *gpu);

#define UNDERUSED_PERCENT 70
