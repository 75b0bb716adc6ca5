#include "sampler/gpu_set.h"

#include "os/clock.h"

#define PCIE_SHORTEST_PERIOD 1.0 /* seconds; sampling it holds the driver's lock */
#define OLDEST_SHOWN 5.0

#define EACH_DRIVER(driver, gpu_set)                                                               \
    for (SampledDriver *driver = (gpu_set)->drivers;                                               \
         driver < (gpu_set)->drivers + (gpu_set)->driver_count; driver++)

static void start_driver(void *context)
{
    SampledDriver *driver = context;
    if (!driver->backend->start(&driver->facts, &driver->start_error))
        return;
    for (unsigned device = 0; device < driver->facts.device_count; device++) {
        driver->attaching_since = clock_monotonic();
        driver->has_started = true;
        if (driver->backend->attach)
            driver->backend->attach(device);
    }
}

static void sweep(void *context)
{
    ((SampledDriver *)context)->backend->sweep();
}

static void read_gpu(void *context)
{
    SampledGpu *gpu = context;
    GpuReading *result = &gpu->result;
    gpu->began_at = clock_monotonic();
    result->partitions.count = result->clients.count = result->usage.count = 0;
    gpu->driver->backend->read(gpu->device, &gpu->demand, result);
    record_fill(&gpu_scope, &result->gpu, VALUE_STALE);
    gpu->ended_at = clock_monotonic();
}

static void sample_pcie(void *context)
{
    SampledGpu *gpu = context;
    gpu->driver->backend->read_pcie_traffic(gpu->device, &gpu->pcie.rx, &gpu->pcie.tx);
    gpu->pcie.read_at = clock_monotonic();
}

static void ask_to_start(GpuSet *gpu_set)
{
    EACH_BACKEND (backend) {
        SampledDriver *driver = &gpu_set->drivers[gpu_set->driver_count++];
        driver->backend = backend;
        driver->starting = (WorkItem){.run = start_driver, .context = driver};
        driver->sweeping = (WorkItem){.run = sweep, .context = driver};
        pool_add(gpu_set->pool, &driver->starting, true);
    }
}

/* Of several failures, that of a driver which is installed says the most. */
static bool list_gpus(GpuSet *gpu_set, Error *error)
{
    const Error *failure = &gpu_set->drivers[0].start_error;
    EACH_DRIVER (driver, gpu_set) {
        if (!driver->has_started && failure->cause == CAUSE_NO_LIBRARY &&
            driver->start_error.cause != CAUSE_NO_LIBRARY)
            failure = &driver->start_error;
        for (unsigned device = 0; driver->has_started && device < driver->facts.device_count;
             device++)
            if (!ARRAY_ADD(gpu_set->gpus, (SampledGpu){driver, device}))
                return error_out_of_memory(error);
    }
    ARRAY_EACH (gpu, gpu_set->gpus) {
        gpu->reading = (WorkItem){.run = read_gpu, .context = gpu};
        gpu->pcie_sampling = (WorkItem){.run = sample_pcie, .context = gpu};
    }
    if (!gpu_set->gpus.count)
        *error = *failure;
    return gpu_set->gpus.count;
}

GpuSetState gpu_set_start(GpuSet *gpu_set, double deadline, double attach_timeout, Error *error)
{
    if (gpu_set->gpus.count)
        return GPU_SET_READY;
    if (!gpu_set->driver_count)
        ask_to_start(gpu_set);

    EACH_DRIVER (driver, gpu_set) {
        pool_await(gpu_set->pool, &driver->starting, deadline);
        bool stalled =
            driver->has_started && clock_monotonic() - driver->attaching_since > attach_timeout;
        if (pool_is_busy(gpu_set->pool, &driver->starting) && !stalled)
            return GPU_SET_STARTING;
    }
    return list_gpus(gpu_set, error) ? GPU_SET_READY : GPU_SET_FAILED;
}

static void add_reading(GpuSet *gpu_set, SampledGpu *gpu, const Demand *demand, bool awaited)
{
    gpu->demand = *demand;
    pool_add(gpu_set->pool, &gpu->reading, awaited);
}

void gpu_set_add_round(GpuSet *gpu_set, const Demand *demand)
{
    EACH_DRIVER (driver, gpu_set)
        if (driver->has_started && (demand->groups & driver->backend->sweep_groups) &&
            !pool_is_busy(gpu_set->pool, &driver->sweeping))
            pool_add(gpu_set->pool, &driver->sweeping, true);

    ARRAY_EACH (gpu, gpu_set->gpus) {
        if (pool_is_busy(gpu_set->pool, &gpu->reading))
            continue;

        /* A slow GPU's late answer stands for this round, unless it is from before a long hang. */
        gpu->is_slow &= !demand->thorough && gpu->ended_at - gpu->began_at > demand->timeout / 2 &&
                        clock_monotonic() - gpu->began_at <= OLDEST_SHOWN &&
                        gpu->demand.groups == demand->groups;
        if (!gpu->is_slow)
            add_reading(gpu_set, gpu, demand, true);
    }
}

void gpu_set_add_background(GpuSet *gpu_set, const Demand *demand, bool awaited)
{
    ARRAY_EACH (gpu, gpu_set->gpus) {
        if (gpu->is_slow && gpu->answered && !demand->thorough)
            add_reading(gpu_set, gpu, demand, false);

        bool wanted =
            (demand->groups & GROUP_PCIE) && gpu->driver->backend->read_pcie_traffic &&
            (demand->pcie_gpu == DEMAND_EVERY_GPU || demand->pcie_gpu == gpu - gpu_set->gpus.items);
        if (!wanted || pool_is_busy(gpu_set->pool, &gpu->reading) ||
            value_int(gpu->result.gpu.state) != GPU_OK ||
            pool_is_busy(gpu_set->pool, &gpu->pcie_sampling) ||
            clock_monotonic() - gpu->pcie.read_at + demand->interval < PCIE_SHORTEST_PERIOD)
            continue;

        pool_add(gpu_set->pool, &gpu->pcie_sampling, awaited);
    }
}

static void describe_pcie(GpuSet *gpu_set, SampledGpu *gpu, Gpu *record)
{
    if (!pool_is_busy(gpu_set->pool, &gpu->pcie_sampling))
        gpu->last_pcie = gpu->pcie;
    if (gpu->last_pcie.read_at > 0 && clock_monotonic() - gpu->last_pcie.read_at <= OLDEST_SHOWN) {
        record->pcie_rx_bytes_per_second = gpu->last_pcie.rx;
        record->pcie_tx_bytes_per_second = gpu->last_pcie.tx;
    }
}

/* An integrated GPU allocates from the host's RAM, and its driver gives no figures of its own. */
static void describe_unified_memory(Gpu *record, const Host *host)
{
    if (!value_true(record->unified_memory) || value_known(record->memory_total_bytes))
        return;
    record->memory_total_bytes = host->memory_total_bytes;
    record->memory_used_bytes = record->memory_free_bytes = host->memory_used_bytes;
    if (value_known(host->memory_used_bytes))
        record->memory_free_bytes.number =
            host->memory_total_bytes.number - host->memory_used_bytes.number;
}

static Gpu describe_gpu(GpuSet *gpu_set, SampledGpu *gpu, Snapshot *snapshot)
{
    const GpuBackend *backend = gpu->driver->backend;
    gpu->answered = !pool_is_busy(gpu_set->pool, &gpu->reading);
    if (gpu->answered) {
        gpu->last = gpu->result.gpu;
    } else {
        gpu->is_slow = true;
        if (backend->add_identity)
            backend->add_identity(gpu->device, &gpu->last);
        gpu_mark_unreadable(&gpu->last, GPU_STALE);
    }

    Gpu record = gpu->last;
    record.index = value_number((double)(gpu - gpu_set->gpus.items));
    if (value_int(record.state) == GPU_OK) {
        describe_pcie(gpu_set, gpu, &record);
        describe_unified_memory(&record, &snapshot->host);
    }
    if (backend->add_swept && !pool_is_busy(gpu_set->pool, &gpu->driver->sweeping))
        backend->add_swept(gpu->device, &record);

    for (size_t i = 0; gpu->answered && i < gpu->result.partitions.count; i++) {
        MigInstance mig = gpu->result.partitions.items[i];
        mig.gpu = record.index;
        ARRAY_ADD(snapshot->migs, mig);
    }
    return record;
}

void gpu_set_describe(GpuSet *gpu_set, Snapshot *snapshot)
{
    bool any_answered = false;
    ARRAY_EACH (gpu, gpu_set->gpus) {
        Gpu record = describe_gpu(gpu_set, gpu, snapshot);

        ARRAY_ADD(snapshot->gpus, record);
        any_answered |= gpu->answered;
    }

    Host *host = &snapshot->host;
    const GpuDriver *first = &gpu_set->gpus.items->driver->facts;
    host->driver_version = first->version;
    host->driver_library = first->library;
    host->cuda_version = first->cuda_version;
    if (!any_answered) {
        host->state = value_number(HOST_STALE);
        host->error = value_text("the driver is not answering");
    }
}
