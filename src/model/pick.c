#include "model/pick.h"

#include "base/format.h"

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

static bool qualifies(const Candidate *candidate, PickRequest request)
{
    const Device *device = &candidate->device;
    bool shareable =
        request.least_free_bytes > 0 && value_int(device->gpu->compute_mode) <= COMPUTE_DEFAULT;
    return value_known(device->mig ? device->mig->uuid : device->gpu->uuid) &&
           (candidate->unused || shareable) && candidate->free_bytes >= request.least_free_bytes;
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

static void find_candidates(const Snapshot *snapshot, PickRequest request, bool mig_instances,
                            Devices *devices)
{
    ARRAY(Candidate) candidates = {0};
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (!is_healthy(snapshot, gpu))
            continue;
        if (!mig_instances && !value_true(gpu->mig_enabled))
            ARRAY_ADD(candidates, assess(snapshot, (Device){gpu, NULL}));
        ARRAY_EACH (mig, snapshot->migs)
            if (mig_instances && value_same_number(mig->gpu, gpu->index))
                ARRAY_ADD(candidates, assess(snapshot, (Device){gpu, mig}));
    }
    ARRAY_SORT(candidates, best_first);

    devices->count = 0;
    ARRAY_EACH (candidate, candidates)
        if (qualifies(candidate, request) && !shares_memory_with_any(devices, candidate->device))
            ARRAY_ADD(*devices, candidate->device);
    ARRAY_FREE(candidates);
}

bool pick_devices(const Snapshot *snapshot, PickRequest request, Devices *devices)
{
    find_candidates(snapshot, request, false, devices);
    if (devices->count < request.count && !request.whole_gpus_only) {
        Devices instances = {0};
        find_candidates(snapshot, request, true, &instances);
        if (instances.count > devices->count)
            SWAP(*devices, instances);
        ARRAY_FREE(instances);
    }
    return devices->count >= request.count;
}

bool pick_is_hopeless(const Snapshot *snapshot, PickRequest request)
{
    size_t most_ever = snapshot->gpus.count + snapshot->migs.count;
    return most_ever && most_ever < request.count;
}

void pick_explain_shortage(const Snapshot *snapshot, PickRequest request, size_t found,
                           Error *error)
{
    char room[64] = "";
    if (request.least_free_bytes > 0)
        text_format(room, sizeof room, " with %s free",
                    format_bytes_in_words(request.least_free_bytes).text);
    error_set(error, ERROR_NO_GPU,
              "%stoo few %shealthy GPUs%s: %zu wanted and %zu found; 'warptop status' shows why",
              snapshot->origin == ORIGIN_DEMO ? "DEMO: " : "", room[0] ? "" : "free, ", room,
              request.count, found);
}
