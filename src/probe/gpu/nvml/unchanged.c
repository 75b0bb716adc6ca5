#include "probe/gpu/nvml/unchanged.h"

#include "probe/gpu/nvml/repairs.h"

/* In seconds. */
#define SETTLED_LINK_PERIOD 30.0
#define LINK_WAKING 3.0

#define MIRROR(id, key, reading, divisor) {NV_FIELD_##id, FILLS(key), FILLS(reading), divisor}

static const struct {
    unsigned id;
    size_t metric, reading; /* the latter is the metric of the row that reads it */
    double divisor;
} mirrors[NV_HEALTH_FIELDS] = {
    MIRROR(POWER_LIMIT, power_limit_watts, power_limit_watts, MILLI),
    MIRROR(ECC_UNCORRECTED, ecc_uncorrected_count, ecc_uncorrected_count, 1),
    MIRROR(REMAPPED_CORRECTED, remapped_rows_corrected_count, remapped_rows_corrected_count, 1),
    MIRROR(REMAPPED_UNCORRECTED, remapped_rows_uncorrected_count, remapped_rows_corrected_count, 1),
    MIRROR(REMAP_PENDING, row_remap_pending, remapped_rows_corrected_count, 1),
    MIRROR(REMAP_FAILED, row_remap_failed, remapped_rows_corrected_count, 1),
};

NvResult read_health_fields(NvGpu *gpu, const Reading *reading)
{
    NvField fields[1 + NV_HEALTH_FIELDS] = {{NV_FIELD_RECOVERY_ACTION, .result = NV_UNKNOWN}};
    for (size_t i = 0; i < NV_HEALTH_FIELDS; i++)
        fields[1 + i] = (NvField){mirrors[i].id, .result = NV_UNKNOWN};

    /* The first time, there is nothing to compare them with. */
    bool compares = gpu->is_sparing && gpu->record.recovery_action.status != VALUE_NONE;
    NvResult result = nv_fields_read(gpu->api, gpu->handle, fields,
                                     compares ? (int)COUNT_OF(fields) : 1, gpu->timeout);
    for (size_t i = 0; i < NV_HEALTH_FIELDS; i++) {
        gpu->health_fields[i] = nv_field_value(result, &fields[1 + i], ANY);
        if (value_known(gpu->health_fields[i]))
            gpu->health_fields[i].number /= mirrors[i].divisor;
    }
    return store_recovery_action(gpu, reading, result == NV_OK ? fields->result : result,
                                 nv_number(fields->type, fields->value));
}

bool fields_agree(const LastReading *last)
{
    for (size_t i = 0; i < NV_HEALTH_FIELDS; i++) {
        Value field = last->gpu->health_fields[i];
        Value own = metric_get(&gpu_scope.metrics[mirrors[i].metric], &last->gpu->record);
        bool both_lack = field.status == VALUE_UNSUPPORTED && own.status == VALUE_UNSUPPORTED;
        if (mirrors[i].reading == last->reading->metric && !both_lack &&
            !value_same_number(field, own))
            return false;
    }
    return true;
}

bool stayed_idle(const LastReading *last)
{
    return last->gpu->idle_since > 0 && last->gpu->idle_since <= last->at;
}

bool stayed_inactive(const LastReading *last)
{
    return stayed_idle(last) && !(value_or_nan(last->gpu->record.sm_activity_percent) >= 0.5);
}

bool is_unsupported(const LastReading *last)
{
    return metric_get(reading_metric(last->reading), &last->gpu->record).status ==
           VALUE_UNSUPPORTED;
}

bool link_is_of_no_concern(const LastReading *last)
{
    const Gpu *record = &last->gpu->record;
    bool is_at_best = value_same_number(record->pcie_generation, record->pcie_generation_max) &&
                      value_same_number(record->pcie_width, record->pcie_width_max);
    bool was_awake = last->gpu->busy_since > 0 && last->gpu->busy_since + LINK_WAKING <= last->at;
    return !(last->groups & GROUP_DETAIL) &&
           (last->gpu->idle_since > 0 ||
            ((is_at_best || was_awake) && last->age < SETTLED_LINK_PERIOD));
}
