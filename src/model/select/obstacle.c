#include "model/select/obstacle.h"

#include "base/format.h"
#include "model/commands/roles.h"
#include "model/findings/kinds.h"
#include "model/snapshot/product.h"

/* What a desktop may take of a GPU that still counts as free. */
#define QUIET_PERCENT 10
#define DESKTOP_MEMORY_PERCENT 30

/* Instances that share their memory count as one. */
static const Process *find_occupant(const Snapshot *snapshot, Device device)
{
    ARRAY_EACH (process, snapshot->processes) {
        if (!value_same_number(process->gpu, device.gpu->index) || !process_is_job(process))
            continue;
        const MigInstance *home = snapshot_mig(snapshot, process->mig_uuid);
        if (!device.mig || !home || value_same_number(home->gpu_instance, device.mig->gpu_instance))
            return process;
    }
    return NULL;
}

/* NULL if the caller's own job has it too, as where a scheduler shares GPUs out. */
static const Allocation *find_others_allocation(const Snapshot *snapshot, Device device)
{
    const Allocation *found = NULL;
    ARRAY_EACH (allocation, snapshot->allocations) {
        if (!value_same_number(allocation->gpu, device.gpu->index) ||
            (value_known(allocation->mig_uuid) &&
             !(device.mig && value_same_text(allocation->mig_uuid, device.mig->uuid))))
            continue;
        if (value_true(allocation->own))
            return NULL;
        found = allocation;
    }
    return found;
}

/* Without persistence mode, the driver starts an empty GPU afresh for whoever asks about it, and it
 * reads busy while its memory is scrubbed. */
static bool is_only_starting(const Snapshot *snapshot, const Gpu *gpu)
{
    ARRAY_EACH (process, snapshot->processes)
        if (value_same_number(process->gpu, gpu->index))
            return false;
    bool counts_reserved = !value_known(gpu->memory_reserved_bytes);
    return value_or_nan(gpu->persistence_mode) == 0 &&
           value_or_nan(gpu->memory_used_bytes) < (counts_reserved ? GIB : EMPTY_DEVICE_BYTES);
}

static Obstacle use_of_whole_gpu(const Snapshot *snapshot, const Gpu *gpu)
{
    /* On a superchip that memory is Linux's file cache, which it frees on demand. In a container it
     * may be a hidden process's. */
    bool holds_cache = gpu_is_superchip(gpu) && !value_known(snapshot->host.pid_notice);
    Value held = gpu->memory_used_bytes;
    if (holds_cache && value_known(held) && value_known(gpu->memory_unattributed_bytes))
        held.number -= gpu->memory_unattributed_bytes.number;

    if (!holds_cache && snapshot_has_finding(snapshot, FINDING_UNATTRIBUTED_MEMORY, gpu))
        return OBSTACLE_HIDDEN_MEMORY;
    if (value_or_nan(gpu->util_percent) >= QUIET_PERCENT && !is_only_starting(snapshot, gpu))
        return OBSTACLE_BUSY;
    double filled = value_or_nan(value_percent(held, gpu->memory_total_bytes));
    return filled >= DESKTOP_MEMORY_PERCENT && !value_true(gpu->unified_memory) ? OBSTACLE_FILLED
                                                                                : OBSTACLE_NONE;
}

Obstacle obstacle_on(const Snapshot *snapshot, Device device)
{
    const Gpu *gpu = device.gpu;
    const MigInstance *mig = device.mig;
    if (value_int(gpu->state) == GPU_DENIED)
        return OBSTACLE_DENIED;
    if (gpu_vendor(gpu) == VENDOR_AMD && !value_known(gpu->rocm_index))
        return gpu->rocm_index.status == VALUE_DENIED ? OBSTACLE_DENIED : OBSTACLE_NO_RUNTIME;

    /* Only NVIDIA's GPUs are woken, as there is no other way to learn their UUIDs. */
    bool sleeps = value_int(gpu->state) == GPU_ASLEEP && gpu_vendor(gpu) != VENDOR_NVIDIA;
    if (!sleeps && value_int(gpu->health) != HEALTH_OK)
        return OBSTACLE_UNHEALTHY;
    if (value_int(gpu->compute_mode) == COMPUTE_PROHIBITED)
        return OBSTACLE_PROHIBITED;
    if (!value_known(mig ? mig->uuid : gpu->uuid))
        return OBSTACLE_NAMELESS;
    if (find_others_allocation(snapshot, device))
        return OBSTACLE_ALLOCATED;

    if (sleeps)
        return value_int(gpu->processes_state) == LIST_OK ? OBSTACLE_NONE : OBSTACLE_ASLEEP;
    if (find_occupant(snapshot, device))
        return OBSTACLE_PROCESS;
    if (value_int(mig ? mig->processes_state : gpu->processes_state) != LIST_OK)
        return gpu_lists_in_part(gpu) ? OBSTACLE_PARTLY_LISTED : OBSTACLE_UNLISTED;
    if (!mig)
        return use_of_whole_gpu(snapshot, gpu);

    /* A process in another container would show only by its memory. */
    return !value_known(mig->memory_used_bytes)                 ? OBSTACLE_UNLISTED
           : mig->memory_used_bytes.number < EMPTY_DEVICE_BYTES ? OBSTACLE_NONE
                                                                : OBSTACLE_HIDDEN_MEMORY;
}

bool obstacle_allows_sharing(Obstacle obstacle)
{
    return obstacle < OBSTACLE_DENIED;
}

void device_add_name(Buffer *out, Device device)
{
    buffer_printf(out, "GPU %d", value_int(device.gpu->index));
    if (device.mig)
        buffer_printf(out, ", %s %d,", gpu_words(device.gpu)->partition,
                      value_int(device.mig->index));
}

static void describe_occupant(Buffer *out, const Process *process)
{
    buffer_printf(out, " is in use by pid %d", value_int(process->pid));
    if (value_known(process->user))
        buffer_printf(out, " (%s)", process->user.text);
}

static void describe_allocation(Buffer *out, const Allocation *allocation)
{
    buffer_printf(out, " %s allocated to %s", value_true(allocation->certain) ? "is" : "may be",
                  value_text_or(allocation->job_id, "a job"));
    if (value_known(allocation->user))
        buffer_printf(out, " (%s)", allocation->user.text);
}

void obstacle_describe(Buffer *out, const Snapshot *snapshot, Device device, Obstacle obstacle)
{
    static const char *const clauses[] = {
        [OBSTACLE_NONE] = "is free",
        [OBSTACLE_UNLISTED] = "may be in use: the driver does not say who is on it",
        [OBSTACLE_PARTLY_LISTED] = ("may be in use by processes that cannot be seen from here; "
                                    "--min-free goes by memory instead"),
        [OBSTACLE_ASLEEP] = "is asleep, and may be open in a process that will come back to it",
        [OBSTACLE_NO_RUNTIME] = "is not among ROCm's devices",
        [OBSTACLE_DENIED] = "is not yours to use",
        [OBSTACLE_UNHEALTHY] = "is not answering",
        [OBSTACLE_PROHIBITED] = "has the compute mode 'prohibited'",
        [OBSTACLE_NAMELESS] = "has no UUID that could be read",
    };
    const Gpu *gpu = device.gpu;
    const Finding *fault = finding_against_health(snapshot, gpu);
    if (obstacle == OBSTACLE_UNHEALTHY && fault) {
        buffer_add_text(out, fault->message.text);
        return;
    }

    device_add_name(out, device);
    Value hidden = device.mig ? device.mig->memory_used_bytes : gpu->memory_unattributed_bytes;
    if (obstacle == OBSTACLE_PROCESS)
        describe_occupant(out, find_occupant(snapshot, device));
    else if (obstacle == OBSTACLE_ALLOCATED)
        describe_allocation(out, find_others_allocation(snapshot, device));
    else if (obstacle == OBSTACLE_HIDDEN_MEMORY)
        buffer_printf(out, " has %s in use that no listed process explains",
                      format_bytes_in_words(hidden.number).text);
    else if (obstacle == OBSTACLE_BUSY)
        buffer_printf(out, " is %.0f%% busy, though no job is listed on it",
                      gpu->util_percent.number);
    else if (obstacle == OBSTACLE_FILLED)
        buffer_printf(out, " has %s of its %s in use",
                      format_bytes_in_words(gpu->memory_used_bytes.number).text,
                      format_bytes_in_words(gpu->memory_total_bytes.number).text);
    else
        buffer_printf(out, " %s", clauses[obstacle]);
}
