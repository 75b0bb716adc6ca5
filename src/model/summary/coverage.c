#include "model/summary/coverage.h"

#define TOO_LITTLE_FOR_A_PROCESS (64 * MIB)

static bool may_hide_processes(const Snapshot *snapshot, const Gpu *gpu)
{
    if (value_int(gpu->state) != GPU_OK || !value_true(gpu->mig_enabled))
        return gpu_hides_processes(snapshot, gpu) &&
               !(value_or_nan(gpu->memory_used_bytes) < TOO_LITTLE_FOR_A_PROCESS);
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_number(mig->gpu, gpu->index) && !list_is_given(mig->processes_state) &&
            !(value_or_nan(mig->memory_used_bytes) < TOO_LITTLE_FOR_A_PROCESS))
            return true;
    return false;
}

void coverage_note_processes(Coverage *coverage, const Snapshot *snapshot, const Gpu *gpu,
                             GpuUsers users, bool has_answered)
{
    /* A GPU that was out of reach from the start has nothing of the subject's. */
    bool answers = value_int(gpu->state) == GPU_OK;
    bool may_be_unlisted = !coverage->is_own_users && !users.count && gpu_lists_in_part(gpu) &&
                           !gpu_accounts_for_all(gpu);
    bool is_hidden = may_be_unlisted || (has_answered && may_hide_processes(snapshot, gpu));
    coverage->is_on_gpu |= users.count > 0;
    coverage->is_unknown[MEASURE_MEMORY] |= is_hidden;
    coverage->is_unknown[MEASURE_SM] |= is_hidden;

    /* SM use is stale until the driver has first sampled a process, which is no fault. */
    ARRAY_EACH (user, users) {
        Value sm = user->process->sm_percent;
        coverage->is_unknown[MEASURE_MEMORY] |= !value_known(user->process->gpu_memory_bytes);
        coverage->is_unknown[MEASURE_SM] |=
            !value_known(sm) && !(answers && sm.status == VALUE_STALE);
    }
}

void coverage_advance(Coverage *coverage, const Snapshot *snapshot, double seconds)
{
    bool is_blind = value_int(snapshot->host.state) == HOST_STALE;
    bool counts = coverage->is_on_gpu || is_blind;
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        counts |= coverage->is_unknown[measure];
        coverage->unknown_seconds[measure] +=
            is_blind || coverage->is_unknown[measure] ? seconds : 0;
        coverage->is_unknown[measure] = false;
    }
    coverage->seconds += counts ? seconds : 0;
    coverage->is_on_gpu = false;
}

Value coverage_unknown_percent(const Coverage *coverage, Measure measure)
{
    return coverage->seconds > 0
               ? value_number(100 * coverage->unknown_seconds[measure] / coverage->seconds)
               : (Value){0};
}
