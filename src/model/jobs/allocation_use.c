#include "model/jobs/allocation_use.h"

static Key use_key(Value job_id, Value gpu)
{
    return (Key){{key_value(job_id), value_int(gpu)}};
}

AllocationUses allocation_uses_find(const Snapshot *snapshot)
{
    AllocationUses uses = {0};
    if (!snapshot->allocations.count)
        return uses;
    ARRAY_EACH (process, snapshot->processes) {
        if (process_computes(process) && !(value_or_nan(process->sm_percent) == 0))
            index_add(value_known(process->sm_percent) ? &uses.working : &uses.unknown,
                      use_key(process->job_id, process->gpu), 0);
    }
    return uses;
}

Value allocation_is_idle(const AllocationUses *uses, const Snapshot *snapshot,
                         const Allocation *allocation)
{
    const Gpu *gpu = snapshot_gpu(snapshot, allocation->gpu);
    Key key = use_key(allocation->job_id, allocation->gpu);
    if (index_has(&uses->working, key))
        return value_number(false);
    bool is_at_rest = gpu && value_or_nan(gpu->util_percent) == 0;
    bool is_seen = gpu && !gpu_hides_processes(snapshot, gpu) && !gpu_lists_in_part(gpu) &&
                   !index_has(&uses->unknown, key) &&
                   !(value_int(snapshot->host.unresolved_count) > 0);
    return value_true(allocation->certain) && (is_at_rest || is_seen) ? value_number(true)
                                                                      : value_unknown(VALUE_STALE);
}

void allocation_uses_free(AllocationUses *uses)
{
    index_free(&uses->working);
    index_free(&uses->unknown);
}
