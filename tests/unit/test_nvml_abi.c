/* Compares warptop's declarations of NVML with NVIDIA's header. */
#include "model/schema/records.h"
#include "probe/gpu/nvml/abi.h"
#include "unit.h"

#include <nvml.h>

#define SAME assert_int_equal
#define SAME_SIZE(Ours, Theirs) SAME(sizeof(Ours), sizeof(Theirs))

#define MEMBER(ours, theirs)                                                                       \
    SAME(offsetof(Ours, ours), offsetof(Theirs, theirs));                                          \
    SAME(sizeof(__typeof__(((Ours *)0)->ours)), sizeof(__typeof__(((Theirs *)0)->theirs)))

/* Opens a comparison of two structs, whose members MEMBER then names. */
#define STRUCTS(OurType, TheirType)                                                                \
    typedef OurType Ours;                                                                          \
    typedef TheirType Theirs;                                                                      \
    SAME_SIZE(Ours, Theirs)

static void results(void **state)
{
    SAME_SIZE(NvResult, nvmlReturn_t);
    SAME(NV_OK, NVML_SUCCESS);
    SAME(NV_INVALID_ARGUMENT, NVML_ERROR_INVALID_ARGUMENT);
    SAME(NV_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED);
    SAME(NV_NO_PERMISSION, NVML_ERROR_NO_PERMISSION);
    SAME(NV_NOT_FOUND, NVML_ERROR_NOT_FOUND);
    SAME(NV_BUFFER_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE);
    SAME(NV_DRIVER_NOT_LOADED, NVML_ERROR_DRIVER_NOT_LOADED);
    SAME(NV_TIMEOUT, NVML_ERROR_TIMEOUT);
    SAME(NV_NO_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND);
    SAME(NV_GPU_LOST, NVML_ERROR_GPU_IS_LOST);
    SAME(NV_INSUFFICIENT_POWER, NVML_ERROR_INSUFFICIENT_POWER);
    SAME(NV_CORRUPT_INFOROM, NVML_ERROR_CORRUPTED_INFOROM);
    SAME(NV_RESET_REQUIRED, NVML_ERROR_RESET_REQUIRED);
    SAME(NV_BLOCKED_BY_OS, NVML_ERROR_OPERATING_SYSTEM);
    SAME(NV_DRIVER_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
    SAME(NV_STRUCT_MISMATCH, NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
    SAME(NV_DEPRECATED, NVML_ERROR_DEPRECATED);
    SAME(NV_NO_GPU, NVML_ERROR_GPU_NOT_FOUND);
    SAME(NV_UNKNOWN, NVML_ERROR_UNKNOWN);
}

static void selectors(void **state)
{
    SAME(NV_TEXT_SIZE, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
    SAME(NV_TEXT_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
    SAME(NV_MEMORY_NOT_AVAILABLE, (unsigned long long)NVML_VALUE_NOT_AVAILABLE);
    SAME(NV_SENSOR_GPU, NVML_TEMPERATURE_GPU);
    SAME(NV_THRESHOLD_SLOWDOWN, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
    SAME(NV_CLOCK_GRAPHICS, NVML_CLOCK_GRAPHICS);
    SAME(NV_CLOCK_SM, NVML_CLOCK_SM);
    SAME(NV_CLOCK_MEMORY, NVML_CLOCK_MEM);
    SAME(NV_CLOCK_VIDEO, NVML_CLOCK_VIDEO);
    SAME(NV_PCIE_TX, NVML_PCIE_UTIL_TX_BYTES);
    SAME(NV_PCIE_RX, NVML_PCIE_UTIL_RX_BYTES);
    SAME(NV_ECC_CORRECTED, NVML_MEMORY_ERROR_TYPE_CORRECTED);
    SAME(NV_ECC_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
    SAME(NV_ECC_VOLATILE, NVML_VOLATILE_ECC);
    SAME(NV_ECC_AGGREGATE, NVML_AGGREGATE_ECC);
    SAME(NV_EVENT_XID, nvmlEventTypeXidCriticalError);
    SAME(NV_FIELD_MEMORY_TEMPERATURE, NVML_FI_DEV_MEMORY_TEMP);
    SAME(NV_FIELD_NVLINK_TX_KIB, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX);
    SAME(NV_FIELD_NVLINK_RX_KIB, NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX);
    SAME(NV_GPM_VERSION, NVML_GPM_METRICS_GET_VERSION);
    SAME(NV_GPM_VERSION, NVML_GPM_SUPPORT_VERSION);
    SAME(NV_GPM_GRAPHICS_ACTIVITY, NVML_GPM_METRIC_GRAPHICS_UTIL);
    SAME(NV_GPM_SM_ACTIVITY, NVML_GPM_METRIC_SM_UTIL);
    SAME(NV_GPM_SM_OCCUPANCY, NVML_GPM_METRIC_SM_OCCUPANCY);
    SAME(NV_GPM_TENSOR_ACTIVITY, NVML_GPM_METRIC_ANY_TENSOR_UTIL);
    SAME(NV_GPM_DRAM_ACTIVITY, NVML_GPM_METRIC_DRAM_BW_UTIL);
    SAME(NV_TYPE_DOUBLE, NVML_VALUE_TYPE_DOUBLE);
    SAME(NV_TYPE_UINT, NVML_VALUE_TYPE_UNSIGNED_INT);
    SAME(NV_TYPE_ULONG, NVML_VALUE_TYPE_UNSIGNED_LONG);
    SAME(NV_TYPE_ULONGLONG, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG);
    SAME(NV_TYPE_LONGLONG, NVML_VALUE_TYPE_SIGNED_LONG_LONG);
    SAME(NV_TYPE_INT, NVML_VALUE_TYPE_SIGNED_INT);
    SAME(NV_TYPE_USHORT, NVML_VALUE_TYPE_UNSIGNED_SHORT);
}

static void rare_selectors(void **state)
{
    SAME(NV_THRESHOLD_SHUTDOWN, NVML_TEMPERATURE_THRESHOLD_SHUTDOWN);
    SAME(NV_THRESHOLD_MEMORY_MAX, NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
    SAME(NV_THRESHOLD_GPU_MAX, NVML_TEMPERATURE_THRESHOLD_GPU_MAX);
    SAME(NV_THRESHOLD_TARGET, NVML_TEMPERATURE_THRESHOLD_ACOUSTIC_CURR);
    SAME(NV_LOCATION_SRAM, NVML_MEMORY_LOCATION_SRAM);
    SAME(NV_POLICY_POWER, NVML_PERF_POLICY_POWER);
    SAME(NV_POLICY_THERMAL, NVML_PERF_POLICY_THERMAL);
    SAME(NV_SAMPLES_POWER, NVML_TOTAL_POWER_SAMPLES);
    SAME(NV_SAMPLES_UTIL, NVML_GPU_UTILIZATION_SAMPLES);
    SAME(NV_SAMPLES_MEMORY_BUS, NVML_MEMORY_UTILIZATION_SAMPLES);
    SAME(NV_SAMPLES_ENCODER, NVML_ENC_UTILIZATION_SAMPLES);
    SAME(NV_SAMPLES_DECODER, NVML_DEC_UTILIZATION_SAMPLES);
    SAME(NV_SAMPLES_SM_CLOCK, NVML_PROCESSOR_CLK_SAMPLES);
    SAME(NV_SAMPLES_MEMORY_CLOCK, NVML_MEMORY_CLK_SAMPLES);
    SAME(NV_FIELD_POWER_CAP_TIME, NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP);
    SAME(NV_FIELD_SYNC_BOOST_TIME, NVML_FI_DEV_CLOCKS_EVENT_REASON_SYNC_BOOST);
    SAME(NV_FIELD_SW_THERMAL_TIME, NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN);
    SAME(NV_FIELD_HW_THERMAL_TIME, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN);
    SAME(NV_FIELD_POWER_BRAKE_TIME, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN);
    SAME(NV_FIELD_POWER_AVERAGE, NVML_FI_DEV_POWER_AVERAGE);
    SAME(NV_FIELD_POWER_INSTANT, NVML_FI_DEV_POWER_INSTANT);
    SAME(NV_FIELD_SHUTDOWN_MARGIN, NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT);
    SAME(NV_FIELD_SLOWDOWN_MARGIN, NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT);
    SAME(NV_FIELD_MEMORY_MAX_MARGIN, NVML_FI_DEV_TEMPERATURE_MEM_MAX_TLIMIT);
    SAME(NV_FIELD_GPU_MAX_MARGIN, NVML_FI_DEV_TEMPERATURE_GPU_MAX_TLIMIT);
    SAME(NV_LOCATION_DRAM, NVML_MEMORY_LOCATION_DRAM);
    SAME(NV_FIELD_RETIRED_CORRECTED, NVML_FI_DEV_RETIRED_SBE);
    SAME(NV_FIELD_RETIRED_UNCORRECTED, NVML_FI_DEV_RETIRED_DBE);
    SAME(NV_FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED);
    SAME(NV_POWER_OF_MODULE, NVML_POWER_SCOPE_MODULE);
    SAME(NV_POWER_OF_MEMORY, NVML_POWER_SCOPE_MEMORY);
}

static void values_that_the_model_takes_over(void **state)
{
    SAME(COMPUTE_DEFAULT, NVML_COMPUTEMODE_DEFAULT);
    SAME(COMPUTE_EXCLUSIVE_THREAD, NVML_COMPUTEMODE_EXCLUSIVE_THREAD);
    SAME(COMPUTE_PROHIBITED, NVML_COMPUTEMODE_PROHIBITED);
    SAME(COMPUTE_EXCLUSIVE_PROCESS, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
    SAME(THROTTLE_IDLE, nvmlClocksEventReasonGpuIdle);
    SAME(THROTTLE_APPLICATION_CLOCKS, nvmlClocksEventReasonApplicationsClocksSetting);
    SAME(THROTTLE_POWER_CAP, nvmlClocksEventReasonSwPowerCap);
    SAME(THROTTLE_HARDWARE, nvmlClocksThrottleReasonHwSlowdown);
    SAME(THROTTLE_SYNC_BOOST, nvmlClocksEventReasonSyncBoost);
    SAME(THROTTLE_SOFTWARE_THERMAL, nvmlClocksEventReasonSwThermalSlowdown);
    SAME(THROTTLE_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown);
    SAME(THROTTLE_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
    SAME(THROTTLE_DISPLAY, nvmlClocksEventReasonDisplayClockSetting);
    SAME(THROTTLE_BOARD_LIMIT, nvmlClocksEventReasonBoardLimit);
    SAME(THROTTLE_RELIABILITY, nvmlClocksEventReasonReliability);
}

static void pci(void **state)
{
    STRUCTS(NvPci, nvmlPciInfo_t);
    MEMBER(short_bus_id, busIdLegacy);
    MEMBER(domain, domain);
    MEMBER(bus, bus);
    MEMBER(device, device);
    MEMBER(device_id, pciDeviceId);
    MEMBER(subsystem_id, pciSubSystemId);
    MEMBER(bus_id, busId);
}

static void utilization(void **state)
{
    STRUCTS(NvUtilization, nvmlUtilization_t);
    MEMBER(gpu, gpu);
    MEMBER(memory, memory);
}

static void memory(void **state)
{
    STRUCTS(NvMemory, nvmlMemory_t);
    MEMBER(total, total);
    MEMBER(free, free);
    MEMBER(used, used);
}

static void bar1(void **state)
{
    STRUCTS(NvMemory, nvmlBAR1Memory_t);
    MEMBER(total, bar1Total);
    MEMBER(free, bar1Free);
    MEMBER(used, bar1Used);
}

static void memory_v2(void **state)
{
    STRUCTS(NvMemoryV2, nvmlMemory_v2_t);
    MEMBER(version, version);
    MEMBER(total, total);
    MEMBER(reserved, reserved);
    MEMBER(free, free);
    MEMBER(used, used);
    SAME(NV_STRUCT_VERSION(Ours, 2), nvmlMemory_v2);
}

static void temperature(void **state)
{
    STRUCTS(NvTemperature, nvmlTemperature_v1_t);
    MEMBER(version, version);
    MEMBER(sensor, sensorType);
    MEMBER(celsius, temperature);
    SAME(NV_STRUCT_VERSION(Ours, 1), nvmlTemperature_v1);
}

static void process_v1(void **state)
{
    STRUCTS(NvProcessV1, nvmlProcessInfo_v1_t);
    MEMBER(pid, pid);
    MEMBER(memory, usedGpuMemory);
}

static void process_v2(void **state)
{
    STRUCTS(NvProcess, nvmlProcessInfo_v2_t);
    MEMBER(pid, pid);
    MEMBER(memory, usedGpuMemory);
    MEMBER(gpu_instance, gpuInstanceId);
    MEMBER(compute_instance, computeInstanceId);
}

static void sample(void **state)
{
    STRUCTS(NvProcessSample, nvmlProcessUtilizationSample_t);
    MEMBER(pid, pid);
    MEMBER(unix_microseconds, timeStamp);
    MEMBER(sm, smUtil);
    MEMBER(memory_bus, memUtil);
    MEMBER(encoder, encUtil);
    MEMBER(decoder, decUtil);
}

static void field(void **state)
{
    STRUCTS(NvField, nvmlFieldValue_t);
    MEMBER(id, fieldId);
    MEMBER(scope, scopeId);
    MEMBER(timestamp, timestamp);
    MEMBER(latency, latencyUsec);
    MEMBER(type, valueType);
    MEMBER(result, nvmlReturn);
    MEMBER(value, value);
}

static void pci_extended(void **state)
{
    STRUCTS(NvPciExtended, nvmlPciInfoExt_v1_t);
    MEMBER(version, version);
    MEMBER(base_class, baseClass);
    MEMBER(subclass, subClass);
    MEMBER(bus_id, busId);
    SAME(NV_STRUCT_VERSION(Ours, 1), nvmlPciInfoExt_v1);
}

static void attributes(void **state)
{
    STRUCTS(NvAttributes, nvmlDeviceAttributes_t);
    MEMBER(sms, multiprocessorCount);
    MEMBER(copy_engines, sharedCopyEngineCount);
    MEMBER(decoders, sharedDecoderCount);
    MEMBER(encoders, sharedEncoderCount);
    MEMBER(jpeg_decoders, sharedJpegCount);
    MEMBER(optical_flow_engines, sharedOfaCount);
}

static void margin(void **state)
{
    STRUCTS(NvMargin, nvmlMarginTemperature_v1_t);
    MEMBER(version, version);
    MEMBER(celsius, marginTemperature);
    SAME(NV_STRUCT_VERSION(Ours, 1), nvmlMarginTemperature_v1);
}

static void violation(void **state)
{
    STRUCTS(NvViolation, nvmlViolationTime_t);
    MEMBER(unix_microseconds, referenceTime);
    MEMBER(nanoseconds, violationTime);
}

static void recovery_actions(void **state)
{
    SAME(NV_FIELD_ECC_UNCORRECTED, NVML_FI_DEV_ECC_DBE_VOL_TOTAL);
    SAME(NV_FIELD_REMAPPED_CORRECTED, NVML_FI_DEV_REMAPPED_COR);
    SAME(NV_FIELD_REMAPPED_UNCORRECTED, NVML_FI_DEV_REMAPPED_UNC);
    SAME(NV_FIELD_REMAP_PENDING, NVML_FI_DEV_REMAPPED_PENDING);
    SAME(NV_FIELD_REMAP_FAILED, NVML_FI_DEV_REMAPPED_FAILURE);
    SAME(NV_FIELD_POWER_LIMIT, NVML_FI_DEV_POWER_CURRENT_LIMIT);
    SAME(NV_FIELD_RECOVERY_ACTION, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
    SAME(RECOVERY_NONE, NVML_GPU_RECOVERY_ACTION_NONE);
    SAME(RECOVERY_RESET, NVML_GPU_RECOVERY_ACTION_GPU_RESET);
    SAME(RECOVERY_REBOOT, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
    SAME(RECOVERY_DRAIN_PEER_TRAFFIC, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P);
    SAME(RECOVERY_DRAIN_AND_RESET, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);
    SAME(RECOVERY_IMEX_DOMAIN, NVML_GPU_RECOVERY_ACTION_RECOVER_IMEX_DOMAIN);
    SAME(RECOVERY_BUS_RESET, NVML_GPU_RECOVERY_ACTION_BUS_RESET);
    SAME(RECOVERY_SYSTEM_REBOOT, NVML_GPU_RECOVERY_ACTION_SYSTEM_REBOOT);
}

static void repair_status(void **state)
{
    STRUCTS(NvRepairStatus, nvmlRepairStatus_v1_t);
    MEMBER(version, version);
    MEMBER(channel_pending, bChannelRepairPending);
    MEMBER(tpc_pending, bTpcRepairPending);
    SAME(NV_STRUCT_VERSION(Ours, 1), nvmlRepairStatus_v1);
}

static void unrepairable(void **state)
{
    typedef nvmlUnrepairableMemoryStatus_v1_t Theirs;
    assert_true(sizeof(NvUnrepairable) >= sizeof(Theirs));
    SAME(offsetof(Theirs, bUnrepairableMemory), sizeof(Theirs) - sizeof(unsigned));
}

static void sram_status(void **state)
{
    STRUCTS(NvSramStatus, nvmlEccSramErrorStatus_v1_t);
    MEMBER(version, version);
    MEMBER(lifetime.parity, aggregateUncParity);
    MEMBER(lifetime.secded, aggregateUncSecDed);
    MEMBER(since_load.parity, volatileUncParity);
    MEMBER(since_load.secded, volatileUncSecDed);
    MEMBER(threshold_exceeded, bThresholdExceeded);
    SAME(NV_STRUCT_VERSION(Ours, 1), nvmlEccSramErrorStatus_v1);
}

static void spare_rows(void **state)
{
    STRUCTS(NvSpareRows, nvmlRowRemapperHistogramValues_t);
    MEMBER(max, max);
    MEMBER(high, high);
    MEMBER(partial, partial);
    MEMBER(low, low);
    MEMBER(none, none);
}

static void capture_stats(void **state)
{
    STRUCTS(NvCaptureStats, nvmlFBCStats_t);
    MEMBER(sessions, sessionsCount);
    MEMBER(frames_per_second, averageFPS);
    MEMBER(latency_microseconds, averageLatency);
}

static void fabric(void **state)
{
    STRUCTS(NvFabric, nvmlGpuFabricInfo_t);
    MEMBER(status, status);
    MEMBER(state, state);
    assert_true(NV_TEXT_SIZE > NVML_GSP_FIRMWARE_VERSION_BUF_SIZE);
}

static void device_sample(void **state)
{
    STRUCTS(NvSample, nvmlSample_t);
    MEMBER(microseconds, timeStamp);
    MEMBER(value, sampleValue);
}

static void event(void **state)
{
    STRUCTS(NvEvent, nvmlEventData_t);
    MEMBER(device, device);
    MEMBER(type, eventType);
    MEMBER(data, eventData);
    MEMBER(gpu_instance, gpuInstanceId);
    MEMBER(compute_instance, computeInstanceId);
}

static void gpm_support(void **state)
{
    STRUCTS(NvGpmSupport, nvmlGpmSupport_t);
    MEMBER(version, version);
    MEMBER(supported, isSupportedDevice);
}

static void gpm_metric(void **state)
{
    STRUCTS(NvGpmMetric, nvmlGpmMetric_t);
    MEMBER(id, metricId);
    MEMBER(result, nvmlReturn);
    MEMBER(value, value);
    MEMBER(labels, metricInfo);
}

static void gpm_query(void **state)
{
    typedef NvGpmQuery Ours;
    typedef nvmlGpmMetricsGet_t Theirs;
    assert_true(sizeof(Ours) >= sizeof(Theirs));
    MEMBER(version, version);
    MEMBER(count, numMetrics);
    MEMBER(older, sample1);
    MEMBER(newer, sample2);
    MEMBER(metrics[0], metrics[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results),
        cmocka_unit_test(selectors),
        cmocka_unit_test(values_that_the_model_takes_over),
        cmocka_unit_test(pci),
        cmocka_unit_test(utilization),
        cmocka_unit_test(memory),
        cmocka_unit_test(bar1),
        cmocka_unit_test(memory_v2),
        cmocka_unit_test(temperature),
        cmocka_unit_test(process_v1),
        cmocka_unit_test(process_v2),
        cmocka_unit_test(sample),
        cmocka_unit_test(field),
        cmocka_unit_test(rare_selectors),
        cmocka_unit_test(pci_extended),
        cmocka_unit_test(attributes),
        cmocka_unit_test(margin),
        cmocka_unit_test(violation),
        cmocka_unit_test(recovery_actions),
        cmocka_unit_test(repair_status),
        cmocka_unit_test(unrepairable),
        cmocka_unit_test(sram_status),
        cmocka_unit_test(spare_rows),
        cmocka_unit_test(capture_stats),
        cmocka_unit_test(fabric),
        cmocka_unit_test(device_sample),
        cmocka_unit_test(event),
        cmocka_unit_test(gpm_support),
        cmocka_unit_test(gpm_metric),
        cmocka_unit_test(gpm_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
