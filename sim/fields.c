/* Readings that are asked for by number: fields, and the driver's buffers of samples. */
#include "call.h"

#define SAMPLE_PERIOD 0.2 /* seconds */

static const struct Field {
    unsigned id, scope;
    const char *key;
    nvmlValueType_t type;
    double scale;
    size_t place; /* where the key holds a list */
} fields[] = {
#define FIELD(id, scope, key, type, scale)                                                         \
    {NVML_FI_DEV_##id, scope, key, NVML_VALUE_TYPE_##type, scale}
#define REMAPPED(id, place)                                                                        \
    {NVML_FI_DEV_REMAPPED_##id, 0, "remapped_rows", NVML_VALUE_TYPE_UNSIGNED_INT, 1, place}
#define THROTTLED(id, key) FIELD(CLOCKS_EVENT_REASON_##id, 0, key, UNSIGNED_LONG_LONG, 1e9)
    FIELD(MEMORY_TEMP, 0, "memory_temperature", UNSIGNED_INT, 1),
    FIELD(NVLINK_THROUGHPUT_DATA_TX, UINT32_MAX, "nvlink_tx_kib", UNSIGNED_LONG_LONG, 1),
    FIELD(NVLINK_THROUGHPUT_DATA_RX, UINT32_MAX, "nvlink_rx_kib", UNSIGNED_LONG_LONG, 1),
    FIELD(POWER_AVERAGE, NVML_POWER_SCOPE_GPU, "power_average_watts", UNSIGNED_INT, 1000),
    FIELD(POWER_AVERAGE, NVML_POWER_SCOPE_MEMORY, "memory_power_watts", UNSIGNED_INT, 1000),
    FIELD(POWER_INSTANT, NVML_POWER_SCOPE_GPU, "power_instant_watts", UNSIGNED_INT, 1000),
    FIELD(POWER_AVERAGE, NVML_POWER_SCOPE_MODULE, "module_power_average_watts", UNSIGNED_INT, 1000),
    FIELD(POWER_INSTANT, NVML_POWER_SCOPE_MODULE, "module_power_instant_watts", UNSIGNED_INT, 1000),
    FIELD(RETIRED_SBE, 0, "retired_corrected", UNSIGNED_INT, 1),
    FIELD(RETIRED_DBE, 0, "retired_uncorrected", UNSIGNED_INT, 1),
    FIELD(TEMPERATURE_SHUTDOWN_TLIMIT, 0, "shutdown_margin", SIGNED_INT, 1),
    FIELD(TEMPERATURE_SLOWDOWN_TLIMIT, 0, "slowdown_margin", SIGNED_INT, 1),
    FIELD(TEMPERATURE_GPU_MAX_TLIMIT, 0, "operating_margin", SIGNED_INT, 1),
    FIELD(TEMPERATURE_MEM_MAX_TLIMIT, 0, "memory_operating_margin", SIGNED_INT, 1),
    FIELD(GET_GPU_RECOVERY_ACTION, 0, "recovery_action", UNSIGNED_INT, 1),
    FIELD(POWER_CURRENT_LIMIT, 0, "power_limit_watts", UNSIGNED_INT, 1000),
    FIELD(ECC_DBE_VOL_TOTAL, 0, "ecc_uncorrected", UNSIGNED_LONG_LONG, 1),
    REMAPPED(COR, 0),
    REMAPPED(UNC, 1),
    REMAPPED(PENDING, 2),
    REMAPPED(FAILURE, 3),
    THROTTLED(SW_POWER_CAP, "power_cap_seconds"),
    THROTTLED(SYNC_BOOST, "sync_boost_seconds"),
    THROTTLED(SW_THERM_SLOWDOWN, "sw_thermal_seconds"),
    THROTTLED(HW_THERM_SLOWDOWN, "hw_thermal_seconds"),
    THROTTLED(HW_POWER_BRAKE_SLOWDOWN, "power_brake_seconds"),
};

static double number_of(const json_t *gpu, const struct Field *field)
{
    const json_t *list = json_object_get(gpu, field->key);
    return json_is_array(list) ? json_number_value(json_array_get(list, field->place))
                               : scene_number(gpu, field->key) * field->scale;
}

static nvmlReturn_t give_field(nvmlFieldValue_t *out, const struct Field *field, double number)
{
    out->valueType = field->type;
    if (isnan(number))
        return NVML_ERROR_NOT_SUPPORTED;
    if (field->type == NVML_VALUE_TYPE_UNSIGNED_INT)
        return give_uint(&out->value.uiVal, number);
    if (field->type == NVML_VALUE_TYPE_UNSIGNED_LONG_LONG)
        return give_ullong(&out->value.ullVal, number);
    out->value.siVal = (int)number;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *values)
{
    CALL(device);
    for (nvmlFieldValue_t *out = values; out < values + count; out++) {
        out->timestamp = (long long)(sim_now() * 1e6);
        out->value.ullVal = UINT64_MAX; /* so that reading it as the wrong type shows */
        out->nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
        for (const struct Field *field = fields; field < fields + sizeof fields / sizeof *fields;
             field++)
            if (field->id == out->fieldId && field->scope == out->scopeId)
                out->nvmlReturn = give_field(out, field, number_of(call.node, field));
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetViolationStatus(nvmlDevice_t device, nvmlPerfPolicyType_t policy,
                                          nvmlViolationTime_t *time)
{
    CALL(device);
    const char *key = policy == NVML_PERF_POLICY_POWER     ? "power_cap_seconds"
                      : policy == NVML_PERF_POLICY_THERMAL ? "sw_thermal_seconds"
                                                           : "";
    time->referenceTime = (unsigned long long)(sim_now() * 1e6);
    return give_ullong(&time->violationTime, scene_number(call.node, key) * 1e9);
}

nvmlReturn_t nvmlDeviceGetSamples(nvmlDevice_t device, nvmlSamplingType_t kind,
                                  unsigned long long since, nvmlValueType_t *type, unsigned *count,
                                  nvmlSample_t *samples)
{
    static const char *const keys[NVML_SAMPLINGTYPE_COUNT] = {
        [NVML_TOTAL_POWER_SAMPLES] = "power_milliwatts",
        [NVML_GPU_UTILIZATION_SAMPLES] = "util",
        [NVML_MEMORY_UTILIZATION_SAMPLES] = "memory_bus",
        [NVML_ENC_UTILIZATION_SAMPLES] = "encoder",
        [NVML_DEC_UTILIZATION_SAMPLES] = "decoder",
        [NVML_PROCESSOR_CLK_SAMPLES] = "sm_clock",
        [NVML_MEMORY_CLK_SAMPLES] = "memory_clock",
    };
    CALL(device);
    const char *key = kind < NVML_SAMPLINGTYPE_COUNT && keys[kind] ? keys[kind] : "";
    const json_t *list = json_object_get(json_object_get(call.node, "samples"), key);
    if (!list)
        return NVML_ERROR_NOT_SUPPORTED;
    if (!samples || *count > json_array_size(list))
        *count = (unsigned)json_array_size(list);
    *type = NVML_VALUE_TYPE_UNSIGNED_INT;
    double now = sim_now();
    for (unsigned i = 0; samples && i < *count; i++) {
        samples[i].timeStamp = (unsigned long long)((now - (*count - i) * SAMPLE_PERIOD) * 1e6);
        samples[i].sampleValue.uiVal = (unsigned)json_number_value(json_array_get(list, i));
    }
    return *count ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}
