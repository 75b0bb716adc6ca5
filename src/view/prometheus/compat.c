/* Other exporters' names, units and labels for our readings, so that their dashboards work. */
#include "view/prometheus/exposition.h"
#include "view/prometheus/metrics.h"

typedef struct {
    const char *name;
    const char *key; /* in the metric table */
    double scale;
    bool is_counter;
} Alias;

static const Alias dcgm_aliases[] = {
    {"DCGM_FI_DEV_SM_CLOCK", "sm_clock_mhz", 1},
    {"DCGM_FI_DEV_MEM_CLOCK", "memory_clock_mhz", 1},
    {"DCGM_FI_DEV_MEMORY_TEMP", "memory_temperature_celsius", 1},
    {"DCGM_FI_DEV_GPU_TEMP", "temperature_celsius", 1},
    {"DCGM_FI_DEV_POWER_USAGE", "power_watts", 1},
    {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "energy_joules", 1000, true},
    {"DCGM_FI_DEV_PCIE_REPLAY_COUNTER", "pcie_replay_count", 1, true},
    {"DCGM_FI_DEV_GPU_UTIL", "util_percent", 1},
    {"DCGM_FI_DEV_MEM_COPY_UTIL", "memory_bus_percent", 1},
    {"DCGM_FI_DEV_ENC_UTIL", "encoder_percent", 1},
    {"DCGM_FI_DEV_DEC_UTIL", "decoder_percent", 1},
    {"DCGM_FI_DEV_XID_ERRORS", "xid_last_code", 1},
    {"DCGM_FI_DEV_FB_FREE", "memory_free_bytes", 1 / MIB},
    {"DCGM_FI_DEV_FB_USED", "memory_used_bytes", 1 / MIB},
    {"DCGM_FI_DEV_FB_RESERVED", "memory_reserved_bytes", 1 / MIB},
    {"DCGM_FI_DEV_CORRECTABLE_REMAPPED_ROWS", "remapped_rows_corrected_count", 1, true},
    {"DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS", "remapped_rows_uncorrected_count", 1, true},
    {"DCGM_FI_DEV_ROW_REMAP_FAILURE", "row_remap_failed", 1},
    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", "graphics_activity_percent", 0.01},
    {"DCGM_FI_PROF_SM_ACTIVE", "sm_activity_percent", 0.01},
    {"DCGM_FI_PROF_SM_OCCUPANCY", "sm_occupancy_percent", 0.01},
    {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", "tensor_activity_percent", 0.01},
    {"DCGM_FI_PROF_DRAM_ACTIVE", "dram_activity_percent", 0.01},
    {"DCGM_FI_PROF_PCIE_TX_BYTES", "pcie_tx_bytes_per_second", 1},
    {"DCGM_FI_PROF_PCIE_RX_BYTES", "pcie_rx_bytes_per_second", 1},
    {"DCGM_FI_PROF_NVLINK_TX_BYTES", "nvlink_tx_bytes_per_second", 1},
    {"DCGM_FI_PROF_NVLINK_RX_BYTES", "nvlink_rx_bytes_per_second", 1},
};

static const Alias pgme_aliases[] = {
    {"temperature_gpu", "temperature_celsius", 1},
    {"utilization_gpu", "util_percent", 1},
    {"utilization_memory", "memory_bus_percent", 1},
    {"memory_total", "memory_total_bytes", 1 / MIB},
    {"memory_free", "memory_free_bytes", 1 / MIB},
    {"memory_used", "memory_used_bytes", 1 / MIB},
};

static void label_as_dcgm(Buffer *labels, const Snapshot *host, const Gpu *gpu)
{
    char device[32];
    text_format(device, sizeof device, "nvidia%d", value_int(gpu->minor_number));
    buffer_clear(labels);
    label_add(labels, "gpu", UNIT_ID, gpu->index);
    label_add(labels, "UUID", UNIT_TEXT, gpu->uuid);
    label_add(labels, "pci_bus_id", UNIT_TEXT, gpu->pci_bus_id);
    label_add(labels, "device", UNIT_TEXT,
              value_text(value_known(gpu->minor_number) ? device : NULL));
    label_add(labels, "modelName", UNIT_TEXT, gpu->name);
    label_add(labels, "Hostname", UNIT_TEXT, host->host.name); /* it has had both spellings */
    label_add(labels, "hostname", UNIT_TEXT, host->host.name);
    label_add(labels, "DCGM_FI_DRIVER_VERSION", UNIT_TEXT, host->host.driver_version);
}

/* dcgm-exporter has one series for a GPU instance, whose compute instances share its readings. */
static bool leads_instance(const Snapshot *host, const MigInstance *mig)
{
    for (const MigInstance *other = host->migs.items; other < mig; other++)
        if (value_same_number(other->gpu, mig->gpu) &&
            value_int(other->gpu_instance) == value_int(mig->gpu_instance))
            return false;
    return true;
}

/* An alias, looked up. */
typedef struct {
    const Metric *of_gpu, *of_instance; /* the latter is NULL where instances lack it */
    double scale;
} Reading;

/* A split GPU's instances stand in for it where they have the reading, so that sums stay right. */
static void add_as_dcgm(Family *family, Buffer *labels, const Reading *reading,
                        const Snapshot *host, const Gpu *gpu)
{
    bool has_instances = false;
    ARRAY_EACH (mig, host->migs) {
        if (!reading->of_instance || !value_same_number(mig->gpu, gpu->index) ||
            !leads_instance(host, mig))
            continue;
        has_instances = true;
        label_as_dcgm(labels, host, gpu);
        label_add(labels, "GPU_I_PROFILE", UNIT_TEXT, mig->profile);
        label_add(labels, "GPU_I_ID", UNIT_ID, mig->gpu_instance);
        family_add(family, buffer_text(labels), metric_get(reading->of_instance, mig),
                   reading->scale);
    }
    if (has_instances)
        return;
    Value value = metric_get(reading->of_gpu, gpu);
    if (reading->of_gpu == GPU_METRIC(xid_last_code) && value_or_nan(gpu->xid_count) == 0)
        value = value_number(0); /* its way to say that there has been none */
    label_as_dcgm(labels, host, gpu);
    family_add(family, buffer_text(labels), value, reading->scale);
}

static Family family_of(Buffer *out, const Alias *alias)
{
    return (Family){out, alias->name, metric_find(&gpu_scope, span_of(alias->key))->help,
                    alias->is_counter};
}

void metrics_write_dcgm(Buffer *out, const MetricsInput *input)
{
    Buffer labels = {0};
    TABLE_EACH (alias, dcgm_aliases) {
        Family family = family_of(out, alias);
        Reading reading = {metric_find(&gpu_scope, span_of(alias->key)),
                           metric_find(&mig_scope, span_of(alias->key)), alias->scale};
        METRICS_EACH_HOST (host, input)
            ARRAY_EACH (gpu, host->gpus)
                if (gpu_vendor(gpu) == VENDOR_NVIDIA)
                    add_as_dcgm(&family, &labels, &reading, host, gpu);
    }
    buffer_free(&labels);
}

void metrics_write_pgme(Buffer *out, const MetricsInput *input)
{
    Buffer labels = {0};
    TABLE_EACH (alias, pgme_aliases) {
        Family family = family_of(out, alias);
        const Metric *metric = metric_find(&gpu_scope, span_of(alias->key));
        METRICS_EACH_HOST (host, input) {
            ARRAY_EACH (gpu, host->gpus) {
                if (gpu_vendor(gpu) != VENDOR_NVIDIA)
                    continue;
                char title[SNAPSHOT_TEXT_LIMIT + 16];
                text_format(title, sizeof title, "%s[%d]", value_text_or(gpu->name, ""),
                            value_int(gpu->index));
                buffer_clear(&labels);
                label_add(&labels, "host", UNIT_TEXT,
                          input->names_hosts ? host->host.name : (Value){0});
                label_add(&labels, "gpu", UNIT_TEXT, value_text(title));
                family_add(&family, buffer_text(&labels), metric_get(metric, gpu), alias->scale);
            }
        }
    }
    buffer_free(&labels);
}
