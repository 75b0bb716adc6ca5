#include "model/progress/gpu_work.h"

#define ALWAYS_BUSY_PERCENT 98
#define NO_TRAFFIC_PERCENT 2
#define COPYING_PERCENT 20 /* the most that copies from the host keep a GPU busy */

/* A GPU at its top clock draws this much with nothing to do. */
#define IDLE_POWER_SHARE 0.35 /* of its limit */
#define IDLE_POWER_MARGIN 25  /* watts, which matter in a small card */

/* The most that a spin is taken to show on any card. */
#define LIGHT_TRAFFIC_PERCENT 5
#define LIGHT_POWER_SHARE 0.55

Value gpu_sm_share(const Gpu *gpu, Value sm_percent)
{
    bool speaks_for_it =
        gpu && (value_or_nan(gpu->util_percent) == 0 || value_int(gpu->compute_process_count) == 1);
    return value_known(sm_percent) || !speaks_for_it ? sm_percent : gpu->util_percent;
}

double gpu_busy_percent(const Gpu *gpu, Value sm_percent)
{
    double whole = gpu ? value_or_nan(gpu->util_percent) : NAN;
    return isnan(whole) || value_or_nan(sm_percent) > whole ? value_or_nan(sm_percent) : whole;
}

bool gpu_is_stale(const Gpu *gpu)
{
    return gpu && value_int(gpu->state) == GPU_STALE;
}

static double idle_watts(const Gpu *gpu)
{
    return IDLE_POWER_SHARE * value_or_nan(gpu->power_limit_watts) + IDLE_POWER_MARGIN;
}

static bool spins(const Gpu *gpu, Value sm_percent)
{
    return gpu_busy_percent(gpu, sm_percent) >= ALWAYS_BUSY_PERCENT &&
           value_or_nan(gpu->memory_bus_percent) <= NO_TRAFFIC_PERCENT &&
           value_or_nan(gpu->power_watts) <= idle_watts(gpu);
}

GpuWork gpu_work_of(const Gpu *gpu, Value sm_percent)
{
    Value share = gpu_sm_share(gpu, sm_percent);
    if (!gpu)
        return GPU_WORK_UNKNOWN;
    if (!value_known(share)) /* where the whole GPU only spins, nobody on it works */
        return gpu_lists_in_part(gpu) && spins(gpu, share) ? GPU_SPINNING : GPU_WORK_UNKNOWN;
    return share.number == 0 ? GPU_IDLE : spins(gpu, share) ? GPU_SPINNING : GPU_WORKING;
}

bool gpu_shows_work(const Gpu *gpu)
{
    return gpu && (value_or_nan(gpu->memory_bus_percent) > NO_TRAFFIC_PERCENT ||
                   value_or_nan(gpu->power_watts) > idle_watts(gpu));
}

bool gpu_at_most_copies(const Gpu *gpu, Value sm_percent)
{
    double share = value_or_nan(gpu_sm_share(gpu, sm_percent));
    return share == 0 || (share < COPYING_PERCENT && !gpu_shows_work(gpu));
}

bool gpu_could_spin(const Gpu *gpu, Value sm_percent)
{
    return gpu && gpu_busy_percent(gpu, sm_percent) >= ALWAYS_BUSY_PERCENT &&
           !(value_or_nan(gpu->memory_bus_percent) > LIGHT_TRAFFIC_PERCENT) &&
           !(value_or_nan(gpu->power_watts) >
             LIGHT_POWER_SHARE * value_or_nan(gpu->power_limit_watts));
}
