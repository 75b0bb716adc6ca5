/* NVIDIA's GPUs, through NVML. */
#include "probe/gpu/nvml/driver.h"
#include "probe/gpu/nvml/gpu.h"
#include "probe/gpu/nvml/installation.h"
#include "probe/gpu/nvml/result.h"
#include "probe/gpu/nvml/sleep.h"
#include "probe/gpu/nvml/xid.h"
#include "probe/gpu/pci.h"

static NvDriver driver;
static NvGpu *gpus;

/* The sweep's own, but for `published`. */
static struct {
    NvEventSet set;
    _Atomic(NvEventSet) published; /* from the second round on, as one snapshot can show no event */
    ValueStatus status;
    NvXidCounts counts;
} xids;

static bool start(GpuDriver *facts, Error *error)
{
    if (!nv_driver_start(&driver, error))
        return false;
    if (!(gpus = calloc(driver.gpu_count, sizeof *gpus)))
        return error_out_of_memory(error);
    for (unsigned i = 0; i < driver.gpu_count; i++) {
        gpus[i].api = &driver.api;
        gpus[i].driver_version = driver.version;
        gpus[i].index = i;
    }
    *facts = (GpuDriver){driver.gpu_count, value_text_if_any(driver.version, VALUE_UNSUPPORTED),
                         value_text(driver.path),
                         value_text_if_any(driver.cuda_version, VALUE_UNSUPPORTED)};
    return true;
}

static void attach(unsigned device)
{
    NvDevice handle = NULL;
    if (NV_CALL(driver.api.device_by_index, device, &handle) == NV_OK)
        gpus[device].first_handle = handle;
}

static void read_device(unsigned device, const Demand *demand, GpuReading *reading)
{
    NvGpu *gpu = &gpus[device];
    nv_gpu_read(gpu, demand, demand->groups & GROUP_XID ? xids.published : NULL);

    reading->gpu = gpu->record;
    reading->gpu.util_source = value_known(gpu->record.util_percent)
                                   ? value_number(UTIL_FROM_DRIVER)
                                   : gpu->record.util_percent;
    ARRAY_EACH (slot, gpu->mig.slots)
        ARRAY_ADD(reading->partitions, nv_mig_record(slot));
    ARRAY_EACH (client, gpu->clients) {
        const NvMigSlot *slot = nv_mig_of(&gpu->mig, client);
        GpuClient *copy = ARRAY_PUSH(reading->clients);
        if (copy)
            *copy = (GpuClient){client->pid, client->kinds, client->memory};
        if (copy && slot)
            copy->mig_uuid = nv_mig_record(slot).uuid;
    }
    ARRAY_EACH (sample, gpu->usage.samples)
        ARRAY_ADD(reading->usage, (ClientUsage){(int)sample->pid, sample->sm, sample->memory_bus,
                                                sample->encoder, sample->decoder});
    reading->clients_complete = gpu->clients_complete;
    reading->clients_failed = gpu->rare_lists_failed;
    reading->usage_status = gpu->usage.status;
    reading->absent_means_idle = gpu->usage.absent_means_idle;
}

static void collect_xids(void)
{
    if (xids.set) {
        xids.published = xids.set;
        xids.status =
            nv_xid_collect(&xids.counts, &driver.api, xids.set) ? VALUE_KNOWN : VALUE_STALE;
    } else {
        NvEventSet set = NULL;
        NvResult result = NV_CALL(driver.api.event_set_create, &set);
        xids.set = result == NV_OK ? set : NULL;
        xids.status = nv_status(result);
    }
}

/* The Xid that explains a hang or a loss matters most, so these do not depend on the GPU answering.
 */
static void add_xids(unsigned device, Gpu *record)
{
    const NvGpu *gpu = &gpus[device];
    if (gpu->watched && (xids.status == VALUE_KNOWN || xids.counts.count))
        nv_xid_describe(&xids.counts, gpu->watched, record);
    else if (gpu->xid_status == VALUE_UNSUPPORTED || xids.status == VALUE_UNSUPPORTED)
        record->xid_count = record->xid_last_code = record->xid_last_time =
            record->xid_gravest_code = record->xid_gravest_time = value_unknown(VALUE_UNSUPPORTED);
}

static Value read_traffic(NvDevice handle, unsigned direction)
{
    unsigned kilobytes_per_second = 0;
    NvResult result =
        handle ? NV_CALL(driver.api.pcie_throughput, handle, direction, &kilobytes_per_second)
               : NV_GPU_LOST;
    return nv_value(result, kilobytes_per_second * 1000.0, 1e12);
}

/* Each direction holds the driver's lock for 20 ms. */
static void read_pcie_traffic(unsigned device, Value *rx, Value *tx)
{
    *rx = read_traffic(gpus[device].handle, NV_PCIE_RX);
    *tx = read_traffic(gpus[device].handle, NV_PCIE_TX);
}

static void add_identity(unsigned device, Gpu *record)
{
    nv_gpu_describe_identity(&gpus[device], record);
}

static bool is_present(void)
{
    return driver.is_installed || installation_has_module() || pci_has_gpu(PCI_VENDOR_NVIDIA);
}

const GpuBackend nvml_backend = {
    .vendor = VENDOR_NVIDIA,
    .driver_name = "nvidia",
    .start = start,
    .read = read_device,
    .attach = attach,
    .sweep = collect_xids,
    .sweep_groups = GROUP_XID,
    .read_pcie_traffic = read_pcie_traffic,
    .add_swept = add_xids,
    .add_identity = add_identity,
    .last_answer_time = nv_last_answer_time,
    .list_bound = sleep_list_gpus,
    .is_present = is_present,
    .device_of_path = installation_device_of_path,
    .pids_in_container = installation_pids_in_container,
};
