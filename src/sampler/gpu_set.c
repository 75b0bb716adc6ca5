#include "sampler/gpu_set.h"

#include "os/clock.h"

#define PCIE_SHORTEST_PERIOD 1.0 /* seconds; sampling it holds the driver's lock */
#define OLDEST_SHOWN 5.0

static void start_driver(void *context)
{
    GpuSet *gpu_set = context;
    if (!nv_driver_start(&gpu_set->driver, &gpu_set->start_error))
        return;

    /* The first lookup of a GPU may attach to it, which takes seconds and is part of starting. */
    for (unsigned index = 0; index < gpu_set->driver.gpu_count; index++) {
        NvDevice unused;
        gpu_set->attaching_since = clock_monotonic();
        gpu_set->driver_started = true;
        (void)NV_CALL(gpu_set->driver.api.device_by_index, index, &unused);
    }
}

static void read_gpu(void *context)
{
    SampledGpu *gpu = context;
    gpu->began_at = clock_monotonic();
    nv_gpu_read(&gpu->device, &gpu->demand, gpu->events);
    gpu->ended_at = clock_monotonic();
}

static void sample_pcie(void *context)
{
    PcieTraffic *pcie = context;
    nv_pcie_traffic_read(pcie->api, pcie->handle, &pcie->rx, &pcie->tx);
    pcie->read_at = clock_monotonic();
}

static void collect_xids(void *context)
{
    XidEvents *xid = context;
    if (!xid->set) {
        NvEventSet set = NULL;
        NvResult result = NV_CALL(xid->api->event_set_create, &set);
        xid->set = result == NV_OK ? set : NULL;
        xid->status = nv_status(result);
    } else {
        xid->status = nv_xid_collect(&xid->counts, xid->api, xid->set) ? VALUE_KNOWN : VALUE_STALE;
    }
}

void gpu_set_init(GpuSet *gpu_set, WorkerPool *pool)
{
    *gpu_set = (GpuSet){
        .pool = pool,
        .starting = {.run = start_driver, .context = gpu_set},
        .xid_collection = {.run = collect_xids, .context = &gpu_set->xid},
        .xid = {.api = &gpu_set->driver.api},
    };
}

static bool create_gpus(GpuSet *gpu_set)
{
    gpu_set->gpus = calloc(gpu_set->driver.gpu_count, sizeof *gpu_set->gpus);
    for (unsigned i = 0; gpu_set->gpus && i < gpu_set->driver.gpu_count; i++) {
        SampledGpu *gpu = &gpu_set->gpus[i];
        gpu->reading = (WorkItem){.run = read_gpu, .context = gpu};
        gpu->pcie_sampling = (WorkItem){.run = sample_pcie, .context = &gpu->pcie};
        gpu->device.api = gpu->pcie.api = &gpu_set->driver.api;
        gpu->device.driver_version = gpu_set->driver.version;
        gpu->device.index = i;
    }
    return gpu_set->gpus;
}

GpuSetState gpu_set_start(GpuSet *gpu_set, double deadline, double attach_timeout, Error *error)
{
    if (gpu_set->gpus)
        return GPU_SET_READY;
    if (!gpu_set->start_asked)
        pool_add(gpu_set->pool, &gpu_set->starting, true);
    gpu_set->start_asked = true;

    pool_await(gpu_set->pool, &gpu_set->starting, deadline);
    bool stalled =
        gpu_set->driver_started && clock_monotonic() - gpu_set->attaching_since > attach_timeout;
    if (pool_is_busy(gpu_set->pool, &gpu_set->starting) && !stalled)
        return GPU_SET_STARTING;
    if (!gpu_set->driver_started) {
        *error = gpu_set->start_error;
        return GPU_SET_FAILED;
    }
    return create_gpus(gpu_set) || error_out_of_memory(error) ? GPU_SET_READY : GPU_SET_FAILED;
}

#define EACH_GPU(gpu, gpu_set)                                                                     \
    for (SampledGpu *gpu = (gpu_set)->gpus; gpu < (gpu_set)->gpus + (gpu_set)->driver.gpu_count;   \
         gpu++)

static void add_reading(GpuSet *gpu_set, SampledGpu *gpu, const Demand *demand, bool awaited)
{
    gpu->demand = *demand;
    gpu->events = demand->groups & GROUP_XID ? gpu_set->events : NULL;
    pool_add(gpu_set->pool, &gpu->reading, awaited);
}

void gpu_set_add_round(GpuSet *gpu_set, const Demand *demand)
{
    if ((demand->groups & GROUP_XID) && !pool_is_busy(gpu_set->pool, &gpu_set->xid_collection)) {
        gpu_set->events = gpu_set->xid.set;
        pool_add(gpu_set->pool, &gpu_set->xid_collection, true);
    }

    EACH_GPU (gpu, gpu_set) {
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
    EACH_GPU (gpu, gpu_set) {
        if (gpu->is_slow && gpu->answered && !demand->thorough)
            add_reading(gpu_set, gpu, demand, false);

        bool wanted = (demand->groups & GROUP_PCIE) && (demand->pcie_gpu == DEMAND_EVERY_GPU ||
                                                        demand->pcie_gpu == gpu - gpu_set->gpus);
        if (!wanted || pool_is_busy(gpu_set->pool, &gpu->reading) || !gpu->device.handle ||
            pool_is_busy(gpu_set->pool, &gpu->pcie_sampling) ||
            clock_monotonic() - gpu->pcie.read_at + demand->interval < PCIE_SHORTEST_PERIOD)
            continue;
        gpu->pcie.handle = gpu->device.handle;
        pool_add(gpu_set->pool, &gpu->pcie_sampling, awaited);
    }
}

/* The Xid that explains a hang or a loss matters most, so these do not depend on the GPU answering.
 */
static void describe_xids(GpuSet *gpu_set, SampledGpu *gpu, Gpu *record)
{
    ValueStatus status = gpu->answered ? gpu->device.xid_status : VALUE_NONE;
    if (status == VALUE_KNOWN)
        gpu->watched = gpu->device.handle;
    if (pool_is_busy(gpu_set->pool, &gpu_set->xid_collection))
        return;

    if (gpu->watched && (gpu_set->xid.status == VALUE_KNOWN || gpu_set->xid.counts.count))
        nv_xid_describe(&gpu_set->xid.counts, gpu->watched, record);
    else if (status == VALUE_UNSUPPORTED || gpu_set->xid.status == VALUE_UNSUPPORTED)
        record->xid_count = record->xid_last_code = record->xid_last_time =
            record->xid_gravest_code = record->xid_gravest_time = value_unknown(VALUE_UNSUPPORTED);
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
    gpu->answered = !pool_is_busy(gpu_set->pool, &gpu->reading);
    if (!gpu->answered) {
        gpu->is_slow = true;
        nv_gpu_describe_identity(&gpu->device, &gpu->last);
        gpu_mark_unreadable(&gpu->last, GPU_STALE);
        return gpu->last;
    }

    Gpu record = gpu->last = gpu->device.record;
    if (gpu->device.handle) {
        describe_pcie(gpu_set, gpu, &record);
        describe_unified_memory(&record, &snapshot->host);
    }
    ARRAY_EACH (slot, gpu->device.mig.slots) {
        MigInstance mig = nv_mig_record(slot);
        mig.gpu = record.index;
        ARRAY_ADD(snapshot->migs, mig);
    }
    return record;
}

void gpu_set_describe(GpuSet *gpu_set, Snapshot *snapshot)
{
    bool any_answered = false;
    EACH_GPU (gpu, gpu_set) {
        Gpu record = describe_gpu(gpu_set, gpu, snapshot);
        describe_xids(gpu_set, gpu, &record);
        ARRAY_ADD(snapshot->gpus, record);
        any_answered |= gpu->answered;
    }

    Host *host = &snapshot->host;
    host->driver_version = value_text_if_any(gpu_set->driver.version, VALUE_UNSUPPORTED);
    host->driver_library = value_text(gpu_set->driver.path);
    host->cuda_version = value_text_if_any(gpu_set->driver.cuda_version, VALUE_UNSUPPORTED);
    if (!any_answered) {
        host->state = value_number(HOST_STALE);
        host->error = value_text("the driver is not answering");
    }
}
