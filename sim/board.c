/* What a board is and how it is set up, and the calls that give several numbers at once. */
#include "call.h"

#include <stdio.h>

/* Gives the numbers of a list in the scene, in their order. */
static nvmlReturn_t give_list(const Call *call, const char *key, unsigned *const *outs)
{
    const json_t *list = json_object_get(call->node, key);
    for (size_t i = 0; list && outs[i]; i++)
        *outs[i] = (unsigned)json_number_value(json_array_get(list, i));
    return list ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

#define GIVE_LIST(key, ...) give_list(&call, key, (unsigned *[]){__VA_ARGS__, NULL})

nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char *serial, unsigned length)
{
    CALL(device);
    return give_text(serial, length, scene_text_or(call.node, "serial", NULL));
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char *version, unsigned length)
{
    CALL(device);
    return give_text(version, length, scene_text_or(call.node, "vbios", NULL));
}

nvmlReturn_t nvmlDeviceGetBoardPartNumber(nvmlDevice_t device, char *number, unsigned length)
{
    CALL(device);
    return give_text(number, length, scene_text_or(call.node, "part_number", NULL));
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    CALL(device);
    return GIVE_LIST("compute_capability", (unsigned *)major, (unsigned *)minor);
}

nvmlReturn_t nvmlDeviceGetSupportedClocksThrottleReasons(nvmlDevice_t device,
                                                         unsigned long long *reasons)
{
    CALL(device);
    return give_ullong(reasons, scene_number(call.node, "throttle_supported"));
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimitConstraints(nvmlDevice_t device, unsigned *lowest,
                                                          unsigned *highest)
{
    CALL(device);
    give_uint(lowest, scene_number(call.node, "power_limit_min_watts") * 1000);
    return give_uint(highest, scene_number(call.node, "power_limit_max_watts") * 1000);
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t *current,
                                  nvmlEnableState_t *pending)
{
    CALL(device);
    return GIVE_LIST("ecc_mode", (unsigned *)current, (unsigned *)pending);
}

nvmlReturn_t nvmlDeviceGetMemoryErrorCounter(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                             nvmlEccCounterType_t counter,
                                             nvmlMemoryLocation_t location,
                                             unsigned long long *count)
{
    CALL(device);
    bool is_dram = location == NVML_MEMORY_LOCATION_DRAM;
    char total[32];
    char sram[40];
    snprintf(total, sizeof total, "ecc_%scorrected%s",
             type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED ? "un" : "",
             counter == NVML_AGGREGATE_ECC ? "_lifetime" : "");
    snprintf(sram, sizeof sram, "%s_sram", total);
    return give_ullong(
        count, is_dram ? scene_number(call.node, total) - scene_number_or(call.node, sram, 0)
               : location == NVML_MEMORY_LOCATION_SRAM ? scene_number(call.node, sram)
                                                       : NAN);
}

nvmlReturn_t nvmlDeviceGetFBCStats(nvmlDevice_t device, nvmlFBCStats_t *stats)
{
    CALL(device);
    return GIVE_LIST("capture_stats", &stats->sessionsCount, &stats->averageFPS,
                     &stats->averageLatency);
}

nvmlReturn_t nvmlDeviceGetEncoderStats(nvmlDevice_t device, unsigned *sessions, unsigned *rate,
                                       unsigned *latency)
{
    CALL(device);
    return GIVE_LIST("encoder_stats", sessions, rate, latency);
}

nvmlReturn_t nvmlDeviceGetRetiredPagesPendingStatus(nvmlDevice_t device, nvmlEnableState_t *pending)
{
    CALL(device);
    return give_uint((unsigned *)pending, scene_number(call.node, "retirement_pending"));
}

#if SIM_DRIVER >= 450
nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned *corrected,
                                       unsigned *uncorrected, unsigned *pending, unsigned *failed)
{
    CALL(device);
    return GIVE_LIST("remapped_rows", corrected, uncorrected, pending, failed);
}

nvmlReturn_t nvmlDeviceGetRowRemapperHistogram(nvmlDevice_t device,
                                               nvmlRowRemapperHistogramValues_t *banks)
{
    CALL(device);
    return GIVE_LIST("spare_rows", &banks->max, &banks->high, &banks->partial, &banks->low,
                     &banks->none);
}

nvmlReturn_t nvmlDeviceGetAttributes_v2(nvmlDevice_t device, nvmlDeviceAttributes_t *parts)
{
    CALL(device);
    return GIVE_LIST("engines", &parts->multiprocessorCount, &parts->sharedCopyEngineCount,
                     &parts->sharedEncoderCount, &parts->sharedDecoderCount, &parts->sharedOfaCount,
                     &parts->sharedJpegCount);
}
#endif

#if SIM_DRIVER >= 535
nvmlReturn_t nvmlDeviceGetGspFirmwareVersion(nvmlDevice_t device, char *version)
{
    CALL(device);
    return give_text(version, NVML_GSP_FIRMWARE_VERSION_BUF_SIZE,
                     scene_text_or(call.node, "gsp_version", NULL));
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t *fabric)
{
    CALL(device);
    unsigned state = NVML_GPU_FABRIC_STATE_NOT_SUPPORTED;
    *fabric = (nvmlGpuFabricInfo_t){0};
    GIVE_LIST("fabric", &state, (unsigned *)&fabric->status);
    fabric->state = (nvmlGpuFabricState_t)state;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetConfComputeProtectedMemoryUsage(nvmlDevice_t device, nvmlMemory_t *memory)
{
    CALL(device);
    give_ullong(&memory->used, scene_number_or(call.node, "protected_used_mib", 0) * SIM_MIB);
    nvmlReturn_t result =
        give_ullong(&memory->total, scene_number(call.node, "protected_total_mib") * SIM_MIB);
    memory->free = memory->total - memory->used;
    return result;
}
#endif

#if SIM_DRIVER >= 570
nvmlReturn_t nvmlDeviceGetPciInfoExt(nvmlDevice_t device, nvmlPciInfoExt_t *pci)
{
    CALL(device);
    return pci->version == nvmlPciInfoExt_v1
               ? GIVE_LIST("pci_class", &pci->baseClass, &pci->subClass)
               : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}

nvmlReturn_t nvmlDeviceGetMarginTemperature(nvmlDevice_t device, nvmlMarginTemperature_t *margin)
{
    CALL(device);
    double celsius = scene_number(call.node, "temperature_margin");
    if (margin->version != nvmlMarginTemperature_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (isnan(celsius))
        return NVML_ERROR_NOT_SUPPORTED;
    margin->marginTemperature = (int)celsius;
    return NVML_SUCCESS;
}
#endif

#if SIM_DRIVER >= 580
nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t device, nvmlEccSramErrorStatus_t *status)
{
    CALL(device);
    if (status->version != nvmlEccSramErrorStatus_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    unsigned long long *kinds[] = {&status->volatileUncParity, &status->volatileUncSecDed,
                                   &status->aggregateUncParity, &status->aggregateUncSecDed};
    const json_t *counts = json_object_get(call.node, "sram_kinds");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        *kinds[i] = (unsigned long long)json_number_value(json_array_get(counts, i));
    return give_uint(&status->bThresholdExceeded,
                     scene_number(call.node, "sram_threshold_exceeded"));
}

nvmlReturn_t nvmlDeviceGetRepairStatus(nvmlDevice_t device, nvmlRepairStatus_t *status)
{
    CALL(device);
    return status->version == nvmlRepairStatus_v1
               ? GIVE_LIST("repair_pending", &status->bChannelRepairPending,
                           &status->bTpcRepairPending)
               : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}

nvmlReturn_t nvmlDeviceGetUnrepairableMemoryFlag_v1(nvmlDevice_t device,
                                                    nvmlUnrepairableMemoryStatus_v1_t *status)
{
    CALL(device);
    return give_uint(&status->bUnrepairableMemory, scene_number(call.node, "memory_unrepairable"));
}
#endif
