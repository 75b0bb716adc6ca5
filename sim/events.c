/* Xid events. Each entry that is added to a GPU's "xids" after registration is delivered once. */
#include "call.h"

struct nvmlEventSet_st {
    bool registered[256];
    size_t delivered[256];
};

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set)
{
    CALL(NULL);
    *set = calloc(1, sizeof **set);
    return *set ? NVML_SUCCESS : NVML_ERROR_MEMORY;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types,
                                      nvmlEventSet_t set)
{
    CALL(device);
    set->registered[call.index] = types & nvmlEventTypeXidCriticalError;
    set->delivered[call.index] = json_array_size(json_object_get(call.gpu, "xids"));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *event, unsigned milliseconds)
{
    CALL(NULL);
    size_t index;
    json_t *gpu;
    json_array_foreach (json_object_get(call.scene, "gpus"), index, gpu) {
        const json_t *xid =
            set->registered[index] ? scene_item(gpu, "xids", set->delivered[index]) : NULL;
        if (xid) {
            set->delivered[index]++;
            *event = (nvmlEventData_t){device_handle((int)index, -1), nvmlEventTypeXidCriticalError,
                                       (unsigned long long)json_integer_value(xid), UINT32_MAX,
                                       UINT32_MAX};
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_TIMEOUT;
}
