#include "sampler/fleet.h"

#include "os/clock.h"

#define PCIE_SHORTEST_PERIOD 1.0 /* seconds; sampling it holds the driver's lock */
#define OLDEST_SHOWN 5.0

static void start_driver(void *context)
{
    Fleet *fleet = context;
    if (!nv_driver_start(&fleet->driver, &fleet->start_error))
        return;

    /* The first lookup of a GPU may attach to it, which takes seconds and is part of starting. */
    for (unsigned index = 0; index < fleet->driver.gpu_count; index++) {
        NvDevice unused;
        fleet->attaching_since = clock_monotonic();
        fleet->driver_started = true;
        (void)NV_CALL(fleet->driver.api.device_by_index, index, &unused);
    }
}

static void read_gpu(void *context)
{
    FleetGpu *gpu = context;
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
    XidWatch *xid = context;
    if (!xid->set) {
        NvEventSet set = NULL;
        NvResult result = NV_CALL(xid->api->event_set_create, &set);
        xid->set = result == NV_OK ? set : NULL;
        xid->status = nv_status(result);
    } else {
        xid->status = nv_xid_collect(&xid->tallies, xid->api, xid->set) ? VALUE_KNOWN : VALUE_STALE;
    }
}

void fleet_init(Fleet *fleet, Crew *crew)
{
    *fleet = (Fleet){
        .crew = crew,
        .starting = {.run = start_driver, .context = fleet},
        .xid_collection = {.run = collect_xids, .context = &fleet->xid},
        .xid = {.api = &fleet->driver.api},
    };
}

static bool enrol_gpus(Fleet *fleet)
{
    fleet->gpus = calloc(fleet->driver.gpu_count, sizeof *fleet->gpus);
    for (unsigned i = 0; fleet->gpus && i < fleet->driver.gpu_count; i++) {
        FleetGpu *gpu = &fleet->gpus[i];
        gpu->reading = (Chore){.run = read_gpu, .context = gpu};
        gpu->pcie_sampling = (Chore){.run = sample_pcie, .context = &gpu->pcie};
        gpu->device.api = gpu->pcie.api = &fleet->driver.api;
        gpu->device.driver_version = fleet->driver.version;
        gpu->device.index = i;
    }
    return fleet->gpus;
}

FleetState fleet_start(Fleet *fleet, double deadline, double attach_patience, Error *error)
{
    if (fleet->gpus)
        return FLEET_READY;
    if (!fleet->start_asked)
        crew_add(fleet->crew, &fleet->starting, true);
    fleet->start_asked = true;

    crew_await(fleet->crew, &fleet->starting, deadline);
    bool stalled =
        fleet->driver_started && clock_monotonic() - fleet->attaching_since > attach_patience;
    if (crew_is_busy(fleet->crew, &fleet->starting) && !stalled)
        return FLEET_STARTING;
    if (!fleet->driver_started) {
        *error = fleet->start_error;
        return FLEET_FAILED;
    }
    return enrol_gpus(fleet) || error_out_of_memory(error) ? FLEET_READY : FLEET_FAILED;
}

#define EACH_GPU(gpu, fleet)                                                                       \
    for (FleetGpu *gpu = (fleet)->gpus; gpu < (fleet)->gpus + (fleet)->driver.gpu_count; gpu++)

static void add_reading(Fleet *fleet, FleetGpu *gpu, const Demand *demand, bool awaited)
{
    gpu->demand = *demand;
    gpu->events = demand->groups & GROUP_XID ? fleet->events : NULL;
    crew_add(fleet->crew, &gpu->reading, awaited);
}

void fleet_add_round(Fleet *fleet, const Demand *demand)
{
    if ((demand->groups & GROUP_XID) && !crew_is_busy(fleet->crew, &fleet->xid_collection)) {
        fleet->events = fleet->xid.set;
        crew_add(fleet->crew, &fleet->xid_collection, true);
    }

    EACH_GPU (gpu, fleet) {
        if (crew_is_busy(fleet->crew, &gpu->reading))
            continue;

        /* A slow GPU's late answer stands for this round, unless it is from before a long hang. */
        gpu->is_slow &= !demand->thorough && gpu->ended_at - gpu->began_at > demand->patience / 2 &&
                        clock_monotonic() - gpu->began_at <= OLDEST_SHOWN &&
                        gpu->demand.groups == demand->groups;
        if (!gpu->is_slow)
            add_reading(fleet, gpu, demand, true);
    }
}

void fleet_add_background(Fleet *fleet, const Demand *demand, bool awaited)
{
    EACH_GPU (gpu, fleet) {
        if (gpu->is_slow && gpu->answered && !demand->thorough)
            add_reading(fleet, gpu, demand, false);

        bool wanted = (demand->groups & GROUP_PCIE) && (demand->pcie_gpu == DEMAND_EVERY_GPU ||
                                                        demand->pcie_gpu == gpu - fleet->gpus);
        if (!wanted || crew_is_busy(fleet->crew, &gpu->reading) || !gpu->device.handle ||
            crew_is_busy(fleet->crew, &gpu->pcie_sampling) ||
            clock_monotonic() - gpu->pcie.read_at + demand->interval < PCIE_SHORTEST_PERIOD)
            continue;
        gpu->pcie.handle = gpu->device.handle;
        crew_add(fleet->crew, &gpu->pcie_sampling, awaited);
    }
}

/* The Xid that explains a hang or a loss matters most, so these do not depend on the GPU answering.
 */
static void describe_xids(Fleet *fleet, FleetGpu *gpu, Gpu *record)
{
    ValueStatus status = gpu->answered ? gpu->device.xid_watch : VALUE_NONE;
    if (status == VALUE_KNOWN)
        gpu->watched = gpu->device.handle;
    if (crew_is_busy(fleet->crew, &fleet->xid_collection))
        return;

    if (gpu->watched && (fleet->xid.status == VALUE_KNOWN || fleet->xid.tallies.count))
        nv_xid_describe(&fleet->xid.tallies, gpu->watched, record);
    else if (status == VALUE_UNSUPPORTED || fleet->xid.status == VALUE_UNSUPPORTED)
        record->xid_count = record->xid_last_code = record->xid_last_time =
            record->xid_gravest_code = record->xid_gravest_time = value_unknown(VALUE_UNSUPPORTED);
}

static void describe_pcie(Fleet *fleet, FleetGpu *gpu, Gpu *record)
{
    if (!crew_is_busy(fleet->crew, &gpu->pcie_sampling))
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

static Gpu describe_gpu(Fleet *fleet, FleetGpu *gpu, Snapshot *snapshot)
{
    gpu->answered = !crew_is_busy(fleet->crew, &gpu->reading);
    if (!gpu->answered) {
        gpu->is_slow = true;
        nv_gpu_describe_identity(&gpu->device, &gpu->last);
        gpu_mark_unreadable(&gpu->last, GPU_STALE);
        return gpu->last;
    }

    Gpu record = gpu->last = gpu->device.record;
    if (gpu->device.handle) {
        describe_pcie(fleet, gpu, &record);
        describe_unified_memory(&record, &snapshot->host);
    }
    ARRAY_EACH (slot, gpu->device.mig.slots) {
        MigInstance mig = nv_mig_record(slot);
        mig.gpu = record.index;
        ARRAY_ADD(snapshot->migs, mig);
    }
    return record;
}

void fleet_describe(Fleet *fleet, Snapshot *snapshot)
{
    bool any_answered = false;
    EACH_GPU (gpu, fleet) {
        Gpu record = describe_gpu(fleet, gpu, snapshot);
        describe_xids(fleet, gpu, &record);
        ARRAY_ADD(snapshot->gpus, record);
        any_answered |= gpu->answered;
    }

    Host *host = &snapshot->host;
    host->driver_version = value_text_if_any(fleet->driver.version, VALUE_UNSUPPORTED);
    host->driver_library = value_text(fleet->driver.path);
    host->cuda_version = value_text_if_any(fleet->driver.cuda_version, VALUE_UNSUPPORTED);
    if (!any_answered) {
        host->state = value_number(HOST_STALE);
        host->error = value_text("the driver is not answering");
    }
}
