/* GPU performance metrics, for devices whose scene has a "gpm" object. */
#include "call.h"

#if SIM_DRIVER >= 520
struct nvmlGpmSample_st {
    nvmlDevice_t device;
    double time;
};

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t *support)
{
    CALL(device);
    support->isSupportedDevice = json_object_get(call.gpu, "gpm") != NULL;
    return support->version == NVML_GPM_SUPPORT_VERSION ? NVML_SUCCESS
                                                        : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample)
{
    *sample = calloc(1, sizeof **sample);
    return *sample ? NVML_SUCCESS : NVML_ERROR_MEMORY;
}

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t sample)
{
    free(sample);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t sample)
{
    CALL(device);
    *sample = (struct nvmlGpmSample_st){device, sim_now()};
    return json_object_get(call.gpu, "gpm") ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlGpmMigSampleGet(nvmlDevice_t device, unsigned gpu_instance, nvmlGpmSample_t sample)
{
    CALL(device);
    size_t slot;
    json_t *instance;
    json_array_foreach (json_object_get(call.gpu, "mig"), slot, instance) {
        if (json_is_object(instance) &&
            scene_number_or(instance, "gpu_instance", (double)slot + 1) == gpu_instance) {
            *sample = (struct nvmlGpmSample_st){device_handle(call.index, (int)slot), sim_now()};
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_INVALID_ARGUMENT;
}

static const char *key_of(unsigned metric)
{
    switch (metric) {
    case NVML_GPM_METRIC_GRAPHICS_UTIL:
        return "graphics_activity";
    case NVML_GPM_METRIC_SM_UTIL:
        return "sm_activity";
    case NVML_GPM_METRIC_SM_OCCUPANCY:
        return "sm_occupancy";
    case NVML_GPM_METRIC_ANY_TENSOR_UTIL:
        return "tensor";
    case NVML_GPM_METRIC_DRAM_BW_UTIL:
        return "dram";
    default:
        return "";
    }
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *query)
{
    CALL(query->sample2->device);
    if (query->version != NVML_GPM_METRICS_GET_VERSION ||
        query->sample2->time - query->sample1->time <= 0.1)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (nvmlGpmMetric_t *metric = query->metrics; metric < query->metrics + query->numMetrics;
         metric++) {
        metric->value = scene_mean_since(json_object_get(call.node, "gpm"),
                                         key_of(metric->metricId), query->sample1->time);
        metric->nvmlReturn = isnan(metric->value) ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
    }
    return NVML_SUCCESS;
}
#endif
