/* A device's sensors and counters. */
#include "call.h"

#define READING(function, key, scale)                                                              \
    nvmlReturn_t function(nvmlDevice_t device, unsigned *out)                                      \
    {                                                                                              \
        CALL(device);                                                                              \
        return give_uint(out, scene_number(call.node, key) * (scale));                             \
    }

READING(nvmlDeviceGetPowerUsage, "power_watts", 1000)
READING(nvmlDeviceGetEnforcedPowerLimit, "power_limit_watts", 1000)
READING(nvmlDeviceGetPowerManagementLimit, "power_limit_requested_watts", 1000)
READING(nvmlDeviceGetPowerManagementDefaultLimit, "power_limit_default_watts", 1000)
READING(nvmlDeviceGetAccountingBufferSize, "accounting_capacity", 1)
READING(nvmlDeviceGetPcieReplayCounter, "pcie_replays", 1)
READING(nvmlDeviceGetFanSpeed, "fan", 1)
READING(nvmlDeviceGetCurrPcieLinkGeneration, "pcie_generation", 1)
READING(nvmlDeviceGetMaxPcieLinkGeneration, "pcie_generation_max", 1)
READING(nvmlDeviceGetCurrPcieLinkWidth, "pcie_width", 1)
READING(nvmlDeviceGetMaxPcieLinkWidth, "pcie_width_max", 1)
#if SIM_DRIVER >= 525
READING(nvmlDeviceGetGpuMaxPcieLinkGeneration, "pcie_generation_gpu_max", 1)
#endif

#define MODE(function, Type, key)                                                                  \
    nvmlReturn_t function(nvmlDevice_t device, __typeof__(Type) *out)                              \
    {                                                                                              \
        CALL(device);                                                                              \
        return give_uint((unsigned *)out, scene_number(call.node, key));                           \
    }

MODE(nvmlDeviceGetPerformanceState, nvmlPstates_t, "pstate")
MODE(nvmlDeviceGetPersistenceMode, nvmlEnableState_t, "persistence")
MODE(nvmlDeviceGetDisplayActive, nvmlEnableState_t, "display_active")
MODE(nvmlDeviceGetDisplayMode, nvmlEnableState_t, "display_attached")
MODE(nvmlDeviceGetAccountingMode, nvmlEnableState_t, "accounting")
MODE(nvmlDeviceGetPowerManagementMode, nvmlEnableState_t, "power_management")
MODE(nvmlDeviceGetBrand, nvmlBrandType_t, "brand")
MODE(nvmlDeviceGetVirtualizationMode, nvmlGpuVirtualizationMode_t, "virtualization")
#if SIM_DRIVER >= 450
MODE(nvmlDeviceGetArchitecture, nvmlDeviceArchitecture_t, "architecture")
#endif
MODE(nvmlDeviceGetComputeMode, nvmlComputeMode_t, "compute_mode")

/* Under MIG, the real driver gives no utilisation of any kind. */
static double utilisation(const Call *call, const char *key)
{
    return json_object_get(call->gpu, "mig") ? NAN : scene_number(call->node, key);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates)
{
    CALL(device);
    give_uint(&rates->memory, scene_number_or(call.node, "memory_bus", 0));
    return give_uint(&rates->gpu, utilisation(&call, "util"));
}

#define ENGINE(function, key)                                                                      \
    nvmlReturn_t function(nvmlDevice_t device, unsigned *percent, unsigned *period)                \
    {                                                                                              \
        CALL(device);                                                                              \
        *period = 167000;                                                                          \
        return give_uint(percent, utilisation(&call, key));                                        \
    }

ENGINE(nvmlDeviceGetEncoderUtilization, "encoder")
ENGINE(nvmlDeviceGetDecoderUtilization, "decoder")
#if SIM_DRIVER >= 535
ENGINE(nvmlDeviceGetJpgUtilization, "jpeg")
ENGINE(nvmlDeviceGetOfaUtilization, "optical_flow")
#endif

static double held_mib(const json_t *node)
{
    double sum = 0;
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(node, "processes"), i, item)
        sum += scene_number_or(item, "memory_mib", 0);
    return sum;
}

static nvmlReturn_t read_memory(const Call *call, nvmlMemory_v2_t *memory)
{
    double held = held_mib(call->node);
    size_t i;
    json_t *instance;
    json_array_foreach (json_object_get(call->node, "mig"), i, instance)
        held += held_mib(instance);

    double used_mib = scene_number_or(call->node, "memory_used_mib", held);
    double reserved_mib = scene_number_or(call->node, "memory_reserved_mib", 0);
    give_ullong(&memory->used, used_mib * SIM_MIB);
    give_ullong(&memory->reserved, reserved_mib * SIM_MIB);
    nvmlReturn_t result =
        give_ullong(&memory->total, scene_number(call->node, "memory_total_mib") * SIM_MIB);
    memory->free =
        (unsigned long long)(long long)((scene_number_or(call->node, "memory_total_mib", 0) -
                                         used_mib - reserved_mib) *
                                        SIM_MIB);
    give_ullong(&memory->free, scene_number(call->node, "memory_free_mib") * SIM_MIB);
    return result;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    CALL(device);
    nvmlMemory_v2_t parts = {0};
    nvmlReturn_t result = read_memory(&call, &parts);
    *memory = (nvmlMemory_t){
        .total = parts.total, .free = parts.free, .used = parts.used + parts.reserved};
    if (parts.used == UINT64_MAX || parts.reserved == UINT64_MAX) /* junk stays junk */
        memory->used = UINT64_MAX;
    return result;
}

#if SIM_DRIVER >= 510
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    CALL(device);
    return memory->version == nvmlMemory_v2 ? read_memory(&call, memory)
                                            : NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
}
#endif

nvmlReturn_t nvmlDeviceGetBAR1MemoryInfo(nvmlDevice_t device, nvmlBAR1Memory_t *memory)
{
    CALL(device);
    give_ullong(&memory->bar1Used, scene_number_or(call.node, "bar1_used_mib", 0) * SIM_MIB);
    nvmlReturn_t result =
        give_ullong(&memory->bar1Total, scene_number(call.node, "bar1_total_mib") * SIM_MIB);
    memory->bar1Free = memory->bar1Total - memory->bar1Used;
    return result;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius)
{
    CALL(device);
    return give_uint(celsius,
                     sensor == NVML_TEMPERATURE_GPU ? scene_number(call.node, "temperature") : NAN);
}

#if SIM_DRIVER >= 570
nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t *temperature)
{
    CALL(device);
    if (temperature->version != nvmlTemperature_v1)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return give_uint((unsigned *)&temperature->temperature, scene_number(call.node, "temperature"));
}
#endif

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device,
                                               nvmlTemperatureThresholds_t which, unsigned *celsius)
{
    CALL(device);
    static const char *const keys[NVML_TEMPERATURE_THRESHOLD_COUNT] = {
        [NVML_TEMPERATURE_THRESHOLD_SHUTDOWN] = "shutdown_temperature",
        [NVML_TEMPERATURE_THRESHOLD_SLOWDOWN] = "slowdown_temperature",
        [NVML_TEMPERATURE_THRESHOLD_MEM_MAX] = "memory_temperature_max",
        [NVML_TEMPERATURE_THRESHOLD_GPU_MAX] = "temperature_max",
        [NVML_TEMPERATURE_THRESHOLD_ACOUSTIC_CURR] = "target_temperature",
    };
    bool is_known = which < NVML_TEMPERATURE_THRESHOLD_COUNT && keys[which];
    return give_uint(celsius, is_known ? scene_number(call.node, keys[which]) : NAN);
}

static double clock_of(const Call *call, nvmlClockType_t type, const char *suffix)
{
    static const char *const names[] = {[NVML_CLOCK_GRAPHICS] = "graphics",
                                        [NVML_CLOCK_SM] = "sm",
                                        [NVML_CLOCK_MEM] = "memory",
                                        [NVML_CLOCK_VIDEO] = "video"};
    char key[32];
    snprintf(key, sizeof key, "%s_clock%s", type < NVML_CLOCK_COUNT ? names[type] : "", suffix);
    return scene_number(call->node, key);
}

#define CLOCK(function, suffix)                                                                    \
    nvmlReturn_t function(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz)                \
    {                                                                                              \
        CALL(device);                                                                              \
        return give_uint(mhz, clock_of(&call, type, suffix));                                      \
    }

CLOCK(nvmlDeviceGetClockInfo, "")
CLOCK(nvmlDeviceGetMaxClockInfo, "_max")
CLOCK(nvmlDeviceGetMaxCustomerBoostClock, "_boost")
CLOCK(nvmlDeviceGetApplicationsClock, "_set")
CLOCK(nvmlDeviceGetDefaultApplicationsClock, "_default")

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *reasons)
{
    CALL(device);
    return give_ullong(reasons, scene_number(call.node, "throttle"));
}

#if SIM_DRIVER >= 535
nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long *reasons)
{
    CALL(device);
    return give_ullong(reasons, scene_number(call.node, "throttle"));
}
#endif

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device,
                                                 unsigned long long *millijoules)
{
    CALL(device);
    return give_ullong(millijoules, scene_number(call.node, "energy_joules") * 1000);
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t device, nvmlPcieUtilCounter_t counter,
                                         unsigned *kilobytes)
{
    CALL(device);
    return give_uint(
        kilobytes,
        scene_number(call.node, counter == NVML_PCIE_UTIL_TX_BYTES ? "pcie_tx_kb" : "pcie_rx_kb"));
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long *count)
{
    CALL(device);
    char key[32];
    snprintf(key, sizeof key, "ecc_%s%s",
             type == NVML_MEMORY_ERROR_TYPE_CORRECTED ? "corrected" : "uncorrected",
             counter == NVML_AGGREGATE_ECC ? "_lifetime" : "");
    return give_ullong(count, scene_number(call.node, key));
}
