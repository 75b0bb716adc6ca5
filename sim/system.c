/* Starting the library, and finding and naming devices. */
#include "call.h"

#define DEFAULT_DRIVER "580.95.05"

static nvmlReturn_t plain_call(const char *function)
{
    Call call = call_begin(function, NULL);
    call_end(&call);
    return call.result;
}

nvmlReturn_t nvmlInit_v2(void)
{
    return plain_call(__func__);
}

nvmlReturn_t nvmlInitWithFlags(unsigned flags)
{
    return plain_call(__func__);
}

nvmlReturn_t nvmlShutdown(void)
{
    return plain_call(__func__);
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return result == NVML_SUCCESS ? "Success" : "Simulated error";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned length)
{
    CALL(NULL);
    return give_text(version, length, scene_text_or(call.scene, "driver", DEFAULT_DRIVER));
}

/* It answers even where the library could not start. */
nvmlReturn_t nvmlSystemGetNVMLVersion(char *version, unsigned length)
{
    snprintf(version, length, "13.%s", scene_text_or(scene_acquire(), "driver", DEFAULT_DRIVER));
    scene_release();
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version)
{
    CALL(NULL);
    return give_uint((unsigned *)version, scene_number_or(call.scene, "cuda_version", 13000));
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
    CALL(NULL);
    return give_uint(count, (double)json_array_size(json_object_get(call.scene, "gpus")));
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    *device = (nvmlDevice_t)&index; /* a trap for callers that use it after a failure */
    CALL(device_handle((int)(index % 256), -1));
    *device = device_handle(call.index, -1);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index)
{
    CALL(device);
    return give_uint(index, call.slot < 0 ? call.index : call.slot);
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned *minor)
{
    CALL(device);
    return give_uint(minor, scene_number_or(call.gpu, "minor", call.index));
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length)
{
    CALL(device);
    char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    scene_uuid(call.node, call.index, call.slot, text, sizeof text);
    return give_text(uuid, length, text);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length)
{
    CALL(device);
    const char *hex =
        scene_text_or(call.node, "name_hex", NULL); /* for bytes that JSON cannot hold */
    if (hex) {
        memset(name, 0, length);
        for (unsigned i = 0; i + 1 < length && hex[0] && hex[1]; i++, hex += 2)
            name[i] = (char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        return NVML_SUCCESS;
    }
    snprintf(name, length, "%s%s%s", scene_text_or(call.gpu, "name", "Simulated GPU"),
             call.slot < 0 ? "" : " MIG ", scene_text_or(call.node, "profile", ""));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    CALL(device);
    *pci = (nvmlPciInfo_t){
        .bus = (unsigned)scene_number_or(call.gpu, "pci_bus", (0x10 + call.index) % 256),
        .device = (unsigned)scene_number_or(call.gpu, "pci_device", 0),
        .pciDeviceId = (unsigned)scene_number_or(call.gpu, "pci_device_id", 0x233010DE),
        .pciSubSystemId = (unsigned)scene_number_or(call.gpu, "pci_subsystem_id", 0x16C110DE),
    };
    snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, pci->bus, pci->device);
    snprintf(pci->busIdLegacy, sizeof pci->busIdLegacy, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT, 0,
             pci->bus, pci->device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetDriverModel(nvmlDevice_t device, nvmlDriverModel_t *current,
                                      nvmlDriverModel_t *pending)
{
    CALL(device);
    return NVML_ERROR_NOT_SUPPORTED; /* only Windows has one */
}

#if SIM_DRIVER >= 450
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
    CALL(device);
    give_uint(pending, json_object_get(call.gpu, "mig") != NULL);
    return give_uint(current, json_object_get(call.gpu, "mig") != NULL);
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count)
{
    CALL(device);
    return give_uint(count, json_object_get(call.gpu, "mig") ? 7 : 0);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t *instance)
{
    CALL(device);
    if (!scene_item(call.gpu, "mig", index))
        return NVML_ERROR_NOT_FOUND;
    *instance = device_handle(call.index, (int)index);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned *is_instance)
{
    CALL(device);
    return give_uint(is_instance, call.slot >= 0);
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned *id)
{
    CALL(device);
    return give_uint(id, call.slot < 0 ? NAN
                                       : scene_number_or(call.node, "gpu_instance", call.slot + 1));
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned *id)
{
    CALL(device);
    return give_uint(id, call.slot < 0 ? NAN : scene_number_or(call.node, "compute_instance", 0));
}
#endif
