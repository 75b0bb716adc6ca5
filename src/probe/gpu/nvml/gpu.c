#include "probe/gpu/nvml/gpu.h"

#include "model/snapshot/snapshot.h"
#include "os/clock.h"
#include "probe/gpu/nvml/readings.h"
#include "probe/gpu/nvml/repairs.h"
#include "probe/gpu/nvml/unchanged.h"

#define IDLE_LIST_SECONDS 9.5  /* between process lists, while no memory is taken */
#define LINK_WAKING_PERCENT 50 /* of utilisation, at which a link saves no power */

static Value value_of(const NvFixedText *fixed)
{
    if (atomic_load(&fixed->is_known))
        return value_text(fixed->text);
    NvResult failure = atomic_load(&fixed->failure);
    return nv_failure(nv_status(failure) == VALUE_STALE ? failure : NV_NOT_ASKED);
}

static void settle(NvFixedText *fixed, NvResult result, const char *text)
{
    atomic_store(&fixed->failure, result);
    if (result != NV_OK || !*text || fixed->is_known)
        return;
    text_copy(fixed->text, sizeof fixed->text, text);
    atomic_store(&fixed->is_known, true);
}

void nv_gpu_describe_identity(const NvGpu *gpu, Gpu *record)
{
    record->index = value_number(gpu->index);
    record->uuid = value_of(&gpu->uuid);
    record->name = value_of(&gpu->name);
    record->pci_bus_id = value_of(&gpu->bus_id);
}

/* Reads what is not known yet. Returns the code that decides whether the GPU is usable. */
static NvResult identify(NvGpu *gpu, NvDevice handle)
{
    const Nvml *api = gpu->api;
    char text[NV_TEXT_SIZE] = "";
    gpu->identified_at = clock_monotonic();
    NvResult result = nv_checked_word(NV_CALL(api->uuid, handle, text, sizeof text - 1), text);
    if (nv_status(result) == VALUE_STALE)
        return result;

    /* After a loss, the index may have passed to another GPU. */
    if (gpu->uuid.is_known && !text_equal(text, gpu->uuid.text))
        return NV_GPU_LOST;
    settle(&gpu->uuid, result, text);
    if (!gpu->name.is_known)
        settle(&gpu->name, NV_CALL(api->name, handle, text, sizeof text - 1), text);
    if (!gpu->bus_id.is_known) {
        NvPci pci = {0};
        result = NV_CALL(api->pci, handle, &pci);
        text_copy_span(text, sizeof text, (Span){pci.bus_id, sizeof pci.bus_id});
        settle(&gpu->bus_id, nv_checked_word(result, text), text);
    }
    return NV_OK;
}

/* A call that failed once must not leave a GPU nameless for good. */
static void complete_identity(NvGpu *gpu, const Demand *demand, double now)
{
    if ((gpu->uuid.is_known && gpu->name.is_known && gpu->bus_id.is_known) ||
        !demand_is_due(demand, now - gpu->identified_at))
        return;
    identify(gpu, gpu->handle);
    nv_gpu_describe_identity(gpu, &gpu->record);
}

static void detach(NvGpu *gpu, GpuState state)
{
    gpu->handle = NULL;
    gpu->clients.count = 0;
    gpu->rare_lists_read_at = gpu->idle_since = gpu->busy_since = 0;
    gpu->xid_status = VALUE_NONE;
    memset(gpu->read_at, 0, sizeof gpu->read_at);
    memset(gpu->rare_read_at, 0, sizeof gpu->rare_read_at);
    nv_usage_reset(&gpu->usage, VALUE_STALE);
    nv_mig_clear(&gpu->mig, gpu->api);
    gpu_mark_unreadable(&gpu->record, state);
}

static bool attach(NvGpu *gpu)
{
    NvDevice handle = atomic_exchange(&gpu->first_handle, NULL);
    NvResult result = handle ? NV_OK : NV_CALL(gpu->api->device_by_index, gpu->index, &handle);
    if (result == NV_OK)
        result = identify(gpu, handle);
    nv_gpu_describe_identity(gpu, &gpu->record);
    if (result == NV_OK)
        gpu->handle = handle;
    else
        detach(gpu, nv_status(result) == VALUE_DENIED ? GPU_DENIED : GPU_LOST);
    if (nv_fault_of(result) != FAULT_NONE)
        gpu->record.reported_fault = value_number(nv_fault_of(result));
    return result == NV_OK;
}

/* NaN unless all the figures are known. */
static double memory_beyond_clients(const NvGpu *gpu)
{
    double rest = value_or_nan(gpu->record.memory_used_bytes);
    ARRAY_EACH (client, gpu->clients)
        rest -= value_or_nan(client->memory);
    return rest;
}

/* Graphics and MPS lists are empty on most machines, and the first is slow. While they are empty
 * they are read every few seconds, or as soon as memory moves that compute does not explain. Every
 * client takes memory, so for a sparing demand it is enough that none has moved. */
static bool rare_lists_are_due(NvGpu *gpu, const Demand *demand, double now)
{
    int64_t pid_sum = 0;
    ARRAY_EACH (client, gpu->clients)
        pid_sum += client->pid;
    double beyond = memory_beyond_clients(gpu);
    double moving = isnan(beyond) ? value_or_nan(gpu->record.memory_used_bytes) : beyond;
    bool moved =
        fabs(moving - gpu->memory_beyond_compute) >= MIB || pid_sum != gpu->compute_pid_sum;
    gpu->memory_beyond_compute = moving;
    gpu->compute_pid_sum = pid_sum;

    double age = now - gpu->rare_lists_read_at;
    bool is_proven = demand->sparing && !demand->eager && !isnan(beyond) && age < PROOF_SECONDS;
    bool must_prove_solitude = gpu->clients.count == 1 && gpu->usage.status == VALUE_UNSUPPORTED;
    return moved || must_prove_solitude || gpu->rare_lists_in_use || gpu->rare_lists_failed ||
           gpu->rare_lists_read_at == 0 || (demand_is_due(demand, age) && !is_proven);
}

/* Returns false if a list that exists could not be read. */
static bool read_rare_lists(NvGpu *gpu, const Demand *demand)
{
    static const ClientKind kinds[] = {CLIENT_GRAPHICS, CLIENT_MPS};
    bool complete = true;
    gpu->rare_lists_failed = false;
    TABLE_EACH (kind, kinds) {
        /* It could only add that a process also draws, which the status table does not say. */
        if (*kind == CLIENT_GRAPHICS && demand->sparing && demand->thorough &&
            fabs(memory_beyond_clients(gpu)) < MIB)
            continue;
        NvResult result =
            nv_clients_read(&gpu->clients, gpu->api, gpu->handle, *kind, CLIENT_NO_MIG);
        complete &= result == NV_OK || nv_status(result) == VALUE_UNSUPPORTED;
        gpu->rare_lists_failed |= nv_status(result) == VALUE_STALE;
    }
    gpu->rare_lists_in_use = false;
    ARRAY_EACH (client, gpu->clients)
        gpu->rare_lists_in_use |= client->kinds != CLIENT_COMPUTE;
    return complete;
}

static void read_processes(NvGpu *gpu, const Demand *demand, double now)
{
    Gpu *record = &gpu->record;
    gpu->clients.count = 0;
    gpu->compute_read_at = now;
    NvResult result =
        nv_clients_read(&gpu->clients, gpu->api, gpu->handle, CLIENT_COMPUTE, CLIENT_NO_MIG);
    bool listed = result == NV_OK;
    if ((int)nv_fault_of(result) > value_int(record->reported_fault))
        record->reported_fault = value_number(nv_fault_of(result));
    record->processes_state = value_number(listed ? LIST_OK : LIST_UNAVAILABLE);

    bool partitioned = value_true(record->mig_enabled);
    if (partitioned)
        nv_mig_read(&gpu->mig, gpu->api, gpu->handle, demand, &gpu->clients);
    else
        nv_mig_clear(&gpu->mig, gpu->api);

    gpu->clients_complete = false;
    if (rare_lists_are_due(gpu, demand, now)) {
        gpu->clients_complete = read_rare_lists(gpu, demand) && listed;
        gpu->rare_lists_read_at = now;
    }

    if (partitioned || !gpu->clients.count)
        nv_usage_reset(&gpu->usage, VALUE_UNSUPPORTED);
    else
        nv_usage_read(&gpu->usage, gpu->api, gpu->handle, record->util_percent);
}

/* MIG instances go too, as they are read together with their processes. */
static void forget_processes(NvGpu *gpu)
{
    gpu->clients.count = 0;
    gpu->record.processes_state = value_number(LIST_UNAVAILABLE);
    nv_mig_clear(&gpu->mig, gpu->api);
}

/* The readings end either state as soon as one of them moves. */
static void note_load(NvGpu *gpu, double now)
{
    const Gpu *record = &gpu->record;
    bool is_idle = value_or_nan(record->util_percent) == 0 && !gpu->clients.count &&
                   value_int(record->processes_state) == LIST_OK && !gpu->rare_lists_failed;
    gpu->idle_since = !is_idle ? 0 : gpu->idle_since > 0 ? gpu->idle_since : now;
    bool is_busy = value_or_nan(record->util_percent) >= LINK_WAKING_PERCENT;
    gpu->busy_since = !is_busy ? 0 : gpu->busy_since > 0 ? gpu->busy_since : now;
}

void nv_gpu_read(NvGpu *gpu, const Demand *demand, NvEventSet events)
{
    gpu->timeout = demand->timeout;
    gpu->is_sparing = demand->sparing;
    if (!gpu->handle && !attach(gpu))
        return;
    double now = clock_monotonic();
    complete_identity(gpu, demand, now);
    if (!nv_readings_take(gpu, demand, now)) {
        detach(gpu, GPU_LOST);
        return;
    }
    gpu->record.reported_fault =
        value_number(nv_fault_among_readings(&gpu->record, demand->groups));
    if (demand->gpus_only)
        forget_processes(gpu);
    else if (!(demand->sparing && gpu->idle_since > 0) || demand->eager ||
             now - gpu->compute_read_at >= IDLE_LIST_SECONDS)
        read_processes(gpu, demand, now);
    note_load(gpu, now);

    if (events && gpu->xid_status == VALUE_NONE)
        gpu->xid_status =
            nv_status(NV_CALL(gpu->api->event_register, gpu->handle, NV_EVENT_XID, events));
    if (gpu->xid_status == VALUE_KNOWN)
        gpu->watched = gpu->handle;
    gpu->record.state = value_number(GPU_OK);
    record_fill(&gpu_scope, &gpu->record, VALUE_STALE);
}
