#include "model/pick.h"

/* What a desktop may take of a GPU that still counts as free. */
#define QUIET_PERCENT 10
#define DESKTOP_MEMORY_PERCENT 30

typedef struct {
    Device device;
    bool unused;
    double free_bytes;
} Candidate;

static bool is_healthy(const Snapshot *snapshot, const Gpu *gpu)
{
    return value_int(gpu->state) == GPU_OK && value_int(gpu->compute_mode) != COMPUTE_PROHIBITED &&
           !snapshot_has_finding(snapshot, FINDING_ECC, gpu) &&
           (!snapshot_has_finding(snapshot, FINDING_XID, gpu) || gpu_xid_blames_program(gpu)) &&
           !(gpu_throttle_bits(gpu) & THROTTLE_TROUBLE);
}

/* Instances that share their memory count as one. */
static bool is_occupied(const Snapshot *snapshot, Device device)
{
    ARRAY_EACH (process, snapshot->processes) {
        if (!process_computes(process) || !value_same_number(process->gpu, device.gpu->index))
            continue;
        const MigInstance *home = snapshot_mig(snapshot, process->mig_uuid);
        if (!device.mig || !home || value_same_number(home->gpu_instance, device.mig->gpu_instance))
            return true;
    }
    return false;
}

static bool is_unused(const Snapshot *snapshot, Device device)
{
    const Gpu *gpu = device.gpu;
    const MigInstance *mig = device.mig;
    if (value_int(mig ? mig->processes_state : gpu->processes_state) != LIST_OK ||
        is_occupied(snapshot, device))
        return false;
    if (mig) /* a process in another container would show only by its memory */
        return value_or_nan(mig->memory_used_bytes) < 256 * MIB;
    double filled = value_or_nan(value_percent(gpu->memory_used_bytes, gpu->memory_total_bytes));
    return !(value_or_nan(gpu->util_percent) >= QUIET_PERCENT) &&
           (!(filled >= DESKTOP_MEMORY_PERCENT) || value_true(gpu->unified_memory)) &&
           !snapshot_has_finding(snapshot, FINDING_UNATTRIBUTED_MEMORY, gpu);
}

static Candidate assess(const Snapshot *snapshot, Device device)
{
    Value left = device.mig ? device.mig->memory_free_bytes : device.gpu->memory_free_bytes;
    return (Candidate){device, is_unused(snapshot, device), value_known(left) ? left.number : 0};
}

static bool qualifies(const Candidate *candidate, PickRules rules)
{
    const Device *device = &candidate->device;
    bool shareable =
        rules.least_free_bytes > 0 && value_int(device->gpu->compute_mode) <= COMPUTE_DEFAULT;
    return value_known(device->mig ? device->mig->uuid : device->gpu->uuid) &&
           (candidate->unused || shareable) && candidate->free_bytes >= rules.least_free_bytes;
}

static int best_first(const void *first, const void *second)
{
    const Candidate *a = first;
    const Candidate *b = second;
    int order = COMPARE(b->unused, a->unused);
    if (!order) /* in whole GiB, so that idle GPUs come in their own order */
        order = COMPARE((int64_t)(b->free_bytes / GIB), (int64_t)(a->free_bytes / GIB));
    if (!order)
        order = COMPARE(a->device.gpu, b->device.gpu);
    return order ? order : COMPARE(a->device.mig, b->device.mig);
}

static bool shares_memory_with_any(const Devices *devices, Device device)
{
    ARRAY_EACH (other, *devices)
        if (other->gpu == device.gpu && other->mig && device.mig &&
            value_same_number(other->mig->gpu_instance, device.mig->gpu_instance))
            return true;
    return false;
}

void pick_candidates(const Snapshot *snapshot, PickRules rules, Devices *devices)
{
    ARRAY(Candidate) candidates = {0};
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (!is_healthy(snapshot, gpu))
            continue;
        if (!rules.mig_instances && !value_true(gpu->mig_enabled))
            ARRAY_ADD(candidates, assess(snapshot, (Device){gpu, NULL}));
        ARRAY_EACH (mig, snapshot->migs)
            if (rules.mig_instances && value_same_number(mig->gpu, gpu->index))
                ARRAY_ADD(candidates, assess(snapshot, (Device){gpu, mig}));
    }
    ARRAY_SORT(candidates, best_first);

    devices->count = 0;
    ARRAY_EACH (candidate, candidates)
        if (qualifies(candidate, rules) && !shares_memory_with_any(devices, candidate->device))
            ARRAY_ADD(*devices, candidate->device);
    ARRAY_FREE(candidates);
}
