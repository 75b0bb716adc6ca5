/* The lists of processes, and their utilisation. */
#include "call.h"

#define HISTORY_SECONDS 12.0

enum {
    SAMPLE_CAPACITY = 100
};

typedef struct {
    char type;
    size_t entry_size;
    unsigned capacity, count;
    void *entries;
} Listing;

static void list_node(Listing *listing, const json_t *node, int slot)
{
    size_t i;
    json_t *process;
    json_array_foreach (json_object_get(node, "processes"), i, process) {
        if (!strchr(scene_text_or(process, "type", "C"), listing->type) ||
            listing->count++ >= listing->capacity)
            continue;
        nvmlProcessInfo_t entry = {
            .usedGpuMemory = (unsigned long long)NVML_VALUE_NOT_AVAILABLE,
            .gpuInstanceId =
                slot < 0 ? UINT32_MAX : (unsigned)scene_number_or(node, "gpu_instance", slot + 1),
            .computeInstanceId =
                slot < 0 ? UINT32_MAX : (unsigned)scene_number_or(node, "compute_instance", 0),
        };
        give_uint(&entry.pid, scene_number_or(process, "pid", 0));
        give_ullong(&entry.usedGpuMemory, scene_number(process, "memory_mib") * SIM_MIB);
        char *place = (char *)listing->entries + (listing->count - 1) * listing->entry_size;
        memset(place, 0, listing->entry_size);
        memcpy(place, &entry,
               listing->entry_size < sizeof entry ? listing->entry_size : sizeof entry);
    }
}

static nvmlReturn_t list(const Call *call, Listing listing, unsigned *count)
{
    listing.capacity = listing.entries ? *count : 0;
    list_node(&listing, call->node, call->slot);
    size_t slot;
    json_t *instance;
    json_array_foreach (json_object_get(call->node, "mig"), slot, instance)
        list_node(&listing, instance, (int)slot);
    give_uint(count, listing.count);
    return listing.count > listing.capacity ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

/* In drivers 535.43 to 535.86, an entry of the _v3 lists ended in 8 bytes of protected memory. */
static size_t extra_bytes(const Call *call, const char *function)
{
    char *rest;
    long major = strtol(scene_text_or(call->scene, "driver", ""), &rest, 10);
    long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    return strstr(function, "_v3") && major == 535 && minor <= 86 ? sizeof(uint64_t) : 0;
}

#define LIST(function, Entry, letter)                                                              \
    nvmlReturn_t function(nvmlDevice_t device, unsigned *count, __typeof__(Entry) *entries)        \
    {                                                                                              \
        CALL(device);                                                                              \
        size_t size = sizeof(Entry) + extra_bytes(&call, __func__);                                \
        return list(&call, (Listing){letter, size, .entries = entries}, count);                    \
    }

LIST(nvmlDeviceGetComputeRunningProcesses, nvmlProcessInfo_v1_t, 'C')
LIST(nvmlDeviceGetGraphicsRunningProcesses, nvmlProcessInfo_v1_t, 'G')
#if SIM_DRIVER >= 470
LIST(nvmlDeviceGetComputeRunningProcesses_v2, nvmlProcessInfo_v2_t, 'C')
LIST(nvmlDeviceGetGraphicsRunningProcesses_v2, nvmlProcessInfo_v2_t, 'G')
LIST(nvmlDeviceGetMPSComputeRunningProcesses_v2, nvmlProcessInfo_v2_t, 'M')
#endif
#if SIM_DRIVER >= 510
LIST(nvmlDeviceGetComputeRunningProcesses_v3, nvmlProcessInfo_t, 'C')
LIST(nvmlDeviceGetGraphicsRunningProcesses_v3, nvmlProcessInfo_t, 'G')
LIST(nvmlDeviceGetMPSComputeRunningProcesses_v3, nvmlProcessInfo_t, 'M')
#endif

static unsigned mean_percent(const json_t *process, const char *key, double since)
{
    unsigned percent = 0;
    give_uint(&percent, scene_mean_since(process, key, since));
    return percent;
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device,
                                             nvmlProcessUtilizationSample_t *samples,
                                             unsigned *count, unsigned long long cursor)
{
    CALL(device);
    if (json_object_get(call.gpu, "mig"))
        return NVML_ERROR_NOT_SUPPORTED;
    const json_t *raw = json_object_get(call.gpu, "raw_samples");
    const json_t *sources = raw ? raw : json_object_get(call.gpu, "processes");
    unsigned needed = json_array_size(sources) > SAMPLE_CAPACITY
                          ? (unsigned)json_array_size(sources)
                          : SAMPLE_CAPACITY;
    if (!samples || *count < json_array_size(sources)) {
        *count = needed;
        return NVML_ERROR_INSUFFICIENT_SIZE;
    }

    double now = sim_now();
    double since =
        (double)cursor / 1e6 > now - HISTORY_SECONDS ? (double)cursor / 1e6 : now - HISTORY_SECONDS;
    unsigned written = 0;
    size_t i;
    json_t *process;
    json_array_foreach (sources, i, process) {
        nvmlProcessUtilizationSample_t sample = {
            .pid = (unsigned)scene_number_or(process, "sample_pid",
                                             scene_number_or(process, "pid", 0)),
            .timeStamp =
                (unsigned long long)((now + scene_number_or(process, "seconds_ahead", 0)) * 1e6),
            .smUtil = mean_percent(process, "sm", since),
            .memUtil = mean_percent(process, "memory_bus", since),
            .encUtil = mean_percent(process, "encoder", since),
            .decUtil = mean_percent(process, "decoder", since),
        };
        bool is_active = sample.smUtil || sample.memUtil || sample.encUtil || sample.decUtil;
        if (raw || (is_active && sample.timeStamp > cursor))
            samples[written++] = sample;
    }
    give_uint(count, written);
    return written ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}
