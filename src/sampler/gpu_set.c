#include "sampler/gpu_set.h"

#include "os/clock.h"

#define PCIE_SHORTEST_PERIOD 1.0 /* seconds; sampling it holds the driver's lock */
#define OLDEST_SHOWN 5.0

/* Those that can be read, with the index of each. */
#define EACH_SAMPLED(gpu, index, gpu_set)                                                          \
    for (size_t index = 0; index < (gpu_set)->gpus.count; index++)                                 \
        for (SampledGpu *gpu = (gpu_set)->gpus.items[index]; gpu; gpu = NULL)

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

static SampledGpu *make_devices(SampledDriver *driver)
{
    SampledGpu *gpus = calloc(driver->facts.device_count, sizeof *gpus);
    for (unsigned device = 0; gpus && device < driver->facts.device_count; device++) {
        SampledGpu *gpu = &gpus[device];
        *gpu = (SampledGpu){driver, device};
        gpu->reading = (WorkItem){.run = read_gpu, .context = gpu};
        gpu->pcie_sampling = (WorkItem){.run = sample_pcie, .context = gpu};
    }
    return gpus;
}

static size_t count_shown(const SampledDriver *driver)
{
    if (driver->state == DRIVER_ASLEEP || driver->state == DRIVER_OVERDUE)
        return driver->bound.count;
    return driver->state == DRIVER_READY ? driver->facts.device_count : 0;
}

bool gpu_set_list(GpuSet *gpu_set)
{
    gpu_set->gpus.count = 0;
    EACH_DRIVER (driver, &gpu_set->drivers) {
        SampledGpu **devices = &gpu_set->devices[driver - gpu_set->drivers.items];
        if (driver->state == DRIVER_READY && !*devices && !(*devices = make_devices(driver)))
            return false;
        for (size_t device = 0; device < count_shown(driver); device++)
            if (!ARRAY_ADD(gpu_set->gpus, *devices ? *devices + device : NULL))
                return false;
    }
    return true;
}

static void add_reading(GpuSet *gpu_set, SampledGpu *gpu, const Demand *demand, bool awaited)
{
    gpu->demand = *demand;
    pool_add(gpu_set->pool, &gpu->reading, awaited);
}

void gpu_set_add_round(GpuSet *gpu_set, const Demand *demand)
{
    EACH_DRIVER (driver, &gpu_set->drivers)
        if (driver->state == DRIVER_READY && (demand->groups & driver->backend->sweep_groups) &&
            !pool_is_busy(gpu_set->pool, &driver->sweeping))
            pool_add(gpu_set->pool, &driver->sweeping, true);

    EACH_SAMPLED (gpu, index, gpu_set) {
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
    EACH_SAMPLED (gpu, index, gpu_set) {
        if (gpu->is_slow && gpu->answered && !demand->thorough)
            add_reading(gpu_set, gpu, demand, false);

        bool wanted = (demand->groups & GROUP_PCIE) && gpu->driver->backend->read_pcie_traffic &&
                      (demand->pcie_gpu == DEMAND_EVERY_GPU || demand->pcie_gpu == (int)index);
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
    record.index = value_number((double)snapshot->gpus.count);
    if (value_int(record.state) == GPU_OK) {
        describe_pcie(gpu_set, gpu, &record);
        if (backend->vendor != VENDOR_AMD) /* whose driver has figures of its own */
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

static Gpu describe_stand_in(const SampledDriver *driver, size_t device, const Snapshot *snapshot)
{
    Gpu record = {
        .index = value_number((double)snapshot->gpus.count),
        .pci_bus_id = value_text(driver->bound.items[device].bus_id),
    };
    gpu_mark_unreadable(&record, driver->state == DRIVER_ASLEEP ? GPU_ASLEEP : GPU_STALE);
    return record;
}

static void describe_vendor(Gpu *record, const GpuBackend *backend)
{
    record->vendor = value_number(backend->vendor);
    if (backend->driver_name)
        record->driver = value_text(backend->driver_name);
    if (backend->vendor != VENDOR_AMD)
        record->rocm_index = record->ras_corrected_count = record->ras_uncorrected_count =
            (Value){0};
    if (backend->vendor != VENDOR_INTEL)
        record->tile_count = (Value){0};
}

static void describe_driver(Host *host, const SampledDriver *driver)
{
    host->driver_version = host->cuda_version = value_unknown(VALUE_STALE);
    if (driver->state != DRIVER_READY)
        return;
    host->driver_version = driver->facts.version;
    host->driver_library = driver->facts.library;
    host->cuda_version = driver->facts.cuda_version;
}

void gpu_set_describe(GpuSet *gpu_set, Snapshot *snapshot)
{
    Host *host = &snapshot->host;
    bool any_answered = false;
    size_t index = 0;
    EACH_DRIVER (driver, &gpu_set->drivers) {
        if (!index)
            describe_driver(host, driver);
        for (size_t device = 0; device < count_shown(driver); device++) {
            SampledGpu *gpu = gpu_set->gpus.items[index++];
            Gpu record = gpu ? describe_gpu(gpu_set, gpu, snapshot)
                             : describe_stand_in(driver, device, snapshot);
            describe_vendor(&record, driver->backend);
            ARRAY_ADD(snapshot->gpus, record);
            any_answered |= gpu ? gpu->answered : driver->state == DRIVER_ASLEEP;
        }
    }
    host->driver_notice = value_text(drivers_notice(&gpu_set->drivers));
    if (!any_answered) {
        host->state = value_number(HOST_STALE);
        host->error = value_text("the driver is not answering");
    }
}
