#include "probe/gpu/nvml/readings.h"

#include "model/snapshot/product.h"
#include "model/snapshot/snapshot.h"
#include "os/clock.h"
#include "probe/gpu/nvml/memory.h"
#include "probe/gpu/nvml/repairs.h"
#include "probe/gpu/nvml/unchanged.h"

#define SELDOM_SECONDS 30.0

/* A rate's first sample: there is no value yet, so the next round should read it again. */
#define NEEDS_SECOND_SAMPLE NV_NOT_FOUND

static NvResult ecc_count(NvGpu *gpu, const Reading *reading, unsigned span)
{
    uint64_t got = 0;
    NvResult result = NV_CALL(gpu->api->ecc_errors, gpu->handle, reading->which, span, &got);
    return reading_store(gpu, reading, result, (double)got);
}

static NvResult ecc_since_load(NvGpu *gpu, const Reading *reading)
{
    return ecc_count(gpu, reading, NV_ECC_VOLATILE);
}

static NvResult ecc_lifetime(NvGpu *gpu, const Reading *reading)
{
    return ecc_count(gpu, reading, NV_ECC_AGGREGATE);
}

static NvResult utilization(NvGpu *gpu, const Reading *reading)
{
    NvUtilization got = {0};
    NvResult result = NV_CALL(gpu->api->utilization, gpu->handle, &got);
    gpu->record.memory_bus_percent = nv_value(result, got.memory, 100);
    return reading_store(gpu, reading, result, got.gpu);
}

static NvResult memory(NvGpu *gpu, const Reading *reading)
{
    NvMemoryValues got = nv_memory_read(gpu->api, gpu->handle);
    Gpu *record = &gpu->record;
    metric_set(reading_metric(reading), record, got.used);
    record->memory_free_bytes = got.free;
    record->memory_reserved_bytes = got.reserved;
    record->memory_total_bytes = got.total;

    /* A GPU without memory figures need not be an integrated one, so the name must say so too. */
    if (!value_known(record->unified_memory) && gpu->name.is_known)
        record->unified_memory = value_number(product_is_integrated(gpu->name.text));
    return got.result;
}

static NvResult bar1(NvGpu *gpu, const Reading *reading)
{
    NvMemoryValues got = nv_bar1_read(gpu->api, gpu->handle);
    metric_set(reading_metric(reading), &gpu->record, got.used);
    gpu->record.bar1_total_bytes = got.total;
    return got.result;
}

static NvResult mig_mode(NvGpu *gpu, const Reading *reading)
{
    if (gpu->is_sparing && value_known(gpu->record.util_percent)) /* a split GPU gives none */
        return reading_store(gpu, reading, NV_OK, false);
    NvResult result = read_one_of_two(gpu, reading);
    if (nv_status(result) == VALUE_UNSUPPORTED) /* a GPU that cannot be split is not split */
        gpu->record.mig_enabled = value_number(false);
    return result;
}

static NvResult temperature(NvGpu *gpu, const Reading *reading)
{
    NvResult result = read_number_of(gpu, reading);
    if (result != NV_NO_FUNCTION && result != NV_DEPRECATED)
        return result;
    NvTemperature got = {NV_STRUCT_VERSION(NvTemperature, 1), NV_SENSOR_GPU, 0};
    result = NV_CALL(gpu->api->temperature_v, gpu->handle, &got);
    return reading_store(gpu, reading, result, got.celsius);
}

static NvResult memory_temperature(NvGpu *gpu, const Reading *reading)
{
    NvField field = {.id = NV_FIELD_MEMORY_TEMPERATURE, .result = NV_UNKNOWN};
    NvResult result = nv_fields_read(gpu->api, gpu->handle, &field, 1, gpu->timeout);
    Value celsius = nv_field_value(result, &field, reading->limit);
    bool no_sensor = value_or_nan(celsius) == 0;
    metric_set(reading_metric(reading), &gpu->record,
               no_sensor ? value_unknown(VALUE_UNSUPPORTED) : celsius);
    return result;
}

static Value link_rate(Rate *rate, NvResult result, const NvField *field, double now)
{
    Value bytes = nv_field_value(result, field, NV_LARGEST_EXACT);
    bytes.number *= KIB;
    return rate_update(rate, bytes, now);
}

static NvResult nvlink(NvGpu *gpu, const Reading *reading)
{
    NvField fields[] = {
        {NV_FIELD_NVLINK_RX_KIB, NV_ALL_LINKS, .result = NV_UNKNOWN},
        {NV_FIELD_NVLINK_TX_KIB, NV_ALL_LINKS, .result = NV_UNKNOWN},
    };
    NvResult result = nv_fields_read(gpu->api, gpu->handle, fields, COUNT_OF(fields), gpu->timeout);
    double now = clock_monotonic();
    metric_set(reading_metric(reading), &gpu->record,
               link_rate(&gpu->nvlink_rx, result, &fields[0], now));
    gpu->record.nvlink_tx_bytes_per_second = link_rate(&gpu->nvlink_tx, result, &fields[1], now);
    return result;
}

static NvResult gpm(NvGpu *gpu, const Reading *reading)
{
    Value unsupported = value_unknown(VALUE_UNSUPPORTED);
    NvGpmValues got = {unsupported, unsupported, unsupported, unsupported, unsupported};
    Gpu *record = &gpu->record;
    bool per_instance = value_true(record->mig_enabled);
    if (gpu->gpm_has_rested) /* or the first work after it would be spread over all that time */
        gpu->gpm.older_at = 0;
    gpu->gpm_has_rested = false;
    if (!per_instance &&
        !nv_gpm_read(&gpu->gpm, gpu->api, gpu->handle, NV_NO_INSTANCE, gpu->timeout, &got))
        return NEEDS_SECOND_SAMPLE;
    metric_set(reading_metric(reading), record, got.sm_activity);
    record->sm_occupancy_percent = got.sm_occupancy;
    record->tensor_activity_percent = got.tensor_activity;
    record->dram_activity_percent = got.dram_activity;
    record->graphics_activity_percent = got.graphics_activity;
    return NV_OK;
}

static const Reading readings[] = {
    {FILLS(util_percent), EVERY_ROUND, utilization, .limit = PERCENT},
    {FILLS(memory_used_bytes), EVERY_ROUND, .read = memory},
    {FILLS(power_watts), EVERY_ROUND, read_number, WATTS, CALL(power), .divisor = MILLI},
    {FILLS(energy_joules), EVERY_ROUND, read_wide_number, ANY, CALL(energy), .divisor = MILLI},
    {FILLS(nvlink_rx_bytes_per_second), EVERY_ROUND, .read = nvlink},

    /* These two come before the readings whose proofs they are part of. */
    {FILLS(recovery_action), EVERY_FEW_SECONDS, read_health_fields, .limit = UINT8_MAX},
    {FILLS(sm_clock_mhz), EVERY_FEW_SECONDS, read_number_of, MHZ, CALL(clock), NV_CLOCK_SM},

    {FILLS(mig_enabled), EVERY_FEW_SECONDS, mig_mode, 1, CALL(mig_mode)},
    {FILLS(power_limit_watts), EVERY_FEW_SECONDS, read_number, WATTS, CALL(power_limit),
     .divisor = MILLI, .unchanged = fields_agree},
    {FILLS(temperature_celsius), EVERY_FEW_SECONDS, temperature, CELSIUS, CALL(temperature),
     NV_SENSOR_GPU},
    {FILLS(memory_temperature_celsius), EVERY_FEW_SECONDS, memory_temperature, .limit = CELSIUS},
    {FILLS(fan_percent), EVERY_FEW_SECONDS, read_number, 2 * PERCENT, CALL(fan),
     .unchanged = is_unsupported}, /* can pass 100 */
    {FILLS(performance_state), EVERY_FEW_SECONDS, read_number, 15, CALL(performance_state),
     .unchanged = stayed_idle},
    {FILLS(graphics_clock_mhz), EVERY_FEW_SECONDS, read_number_of, MHZ, CALL(clock),
     NV_CLOCK_GRAPHICS},
    {FILLS(memory_clock_mhz), EVERY_FEW_SECONDS, read_number_of, MHZ, CALL(clock), NV_CLOCK_MEMORY},
    {FILLS(video_clock_mhz), EVERY_FEW_SECONDS, read_number_of, MHZ, CALL(clock), NV_CLOCK_VIDEO},
    {FILLS(throttle_reasons), EVERY_FEW_SECONDS, read_wide_number, UINT32_MAX,
     CALL(throttle_reasons)},
    {FILLS(pcie_generation), EVERY_FEW_SECONDS, read_number, 16, CALL(pcie_generation),
     .unchanged = link_is_of_no_concern},
    {FILLS(pcie_width), EVERY_FEW_SECONDS, read_number, 64, CALL(pcie_width),
     .unchanged = link_is_of_no_concern},
    {FILLS(ecc_corrected_count), EVERY_FEW_SECONDS, ecc_since_load, ANY, .which = NV_ECC_CORRECTED},
    {FILLS(ecc_uncorrected_count), EVERY_FEW_SECONDS, ecc_since_load, ANY,
     .which = NV_ECC_UNCORRECTED, .unchanged = fields_agree},
    {FILLS(ecc_corrected_lifetime_count), EVERY_FEW_SECONDS, ecc_lifetime, ANY,
     .which = NV_ECC_CORRECTED},
    {FILLS(ecc_uncorrected_lifetime_count), EVERY_FEW_SECONDS, ecc_lifetime, ANY,
     .which = NV_ECC_UNCORRECTED},
    {FILLS(remapped_rows_corrected_count), EVERY_FEW_SECONDS, read_remapped_rows, .limit = ANY,
     .unchanged = fields_agree},
    {FILLS(pcie_replay_count), EVERY_FEW_SECONDS, read_number, ANY, CALL(pcie_replays)},
    {FILLS(bar1_used_bytes), EVERY_FEW_SECONDS, .read = bar1},
    {FILLS(encoder_percent), EVERY_FEW_SECONDS, read_one_of_two, PERCENT, CALL(encoder)},
    {FILLS(decoder_percent), EVERY_FEW_SECONDS, read_one_of_two, PERCENT, CALL(decoder)},
    {FILLS(persistence_mode), EVERY_FEW_SECONDS, read_number, 1, CALL(persistence_mode)},
    {FILLS(compute_mode), EVERY_FEW_SECONDS, read_number, COMPUTE_EXCLUSIVE_PROCESS,
     CALL(compute_mode)},
    {FILLS(sm_activity_percent), EVERY_FEW_SECONDS, .read = gpm, .unchanged = stayed_inactive},

    {FILLS(page_retirement_pending), SELDOM, read_number, 1, CALL(retirement_pending)},
    {FILLS(repair_pending), SELDOM, read_repair_status, .limit = 1},
    {FILLS(memory_unrepairable), SELDOM, read_unrepairable, .limit = 1},
    {FILLS(sram_threshold_exceeded), SELDOM, read_sram_status, .limit = 1},

    {FILLS(power_limit_default_watts), ONCE, read_number, WATTS, CALL(power_limit_default),
     .divisor = MILLI},
    {FILLS(minor_number), ONCE, read_number, 255, CALL(minor_number)},
    {FILLS(slowdown_temperature_celsius), ONCE, read_number_of, CELSIUS,
     CALL(temperature_threshold), NV_THRESHOLD_SLOWDOWN},
    {FILLS(sm_clock_max_mhz), ONCE, read_number_of, MHZ, CALL(clock_max), NV_CLOCK_SM},
    {FILLS(memory_clock_max_mhz), ONCE, read_number_of, MHZ, CALL(clock_max), NV_CLOCK_MEMORY},
    {FILLS(pcie_generation_max), ONCE, read_number, 16, CALL(pcie_generation_max)},
    {FILLS(pcie_width_max), ONCE, read_number, 64, CALL(pcie_width_max)},
};
_Static_assert(COUNT_OF(readings) <= NV_MOST_READINGS, "each reading has a slot in read_at");

static bool is_proven(const LastReading *last, const Demand *demand)
{
    return demand->sparing && !demand->eager && last->age < PROOF_SECONDS &&
           last->reading->unchanged && last->reading->unchanged(last);
}

/* In the status table, which shows neither. */
static bool only_explains_throttling(const Reading *reading)
{
    return reading->metric == FILLS(power_limit_default_watts) ||
           reading->metric == FILLS(sm_clock_max_mhz);
}

static bool is_due(const NvGpu *gpu, const Reading *reading, const Demand *demand, double read_at,
                   double now)
{
    if (!(demand->groups & reading_metric(reading)->group))
        return false;
    if (demand->sparing && demand->thorough && only_explains_throttling(reading) &&
        !(gpu_throttle_bits(&gpu->record) & ~(uint64_t)THROTTLE_IDLE))
        return false;
    if (reading->cadence == EVERY_ROUND || read_at == 0)
        return true;

    /* One that failed is tried again every few seconds, whatever its cadence. */
    bool has_answer = metric_get(reading_metric(reading), &gpu->record).status != VALUE_STALE;
    if (has_answer && reading->cadence == ONCE)
        return false;
    if (has_answer && reading->cadence == SELDOM)
        return demand->eager || now - read_at >= SELDOM_SECONDS;
    return demand_is_due(demand, now - read_at) &&
           !(has_answer &&
             is_proven(&(LastReading){gpu, reading, demand->groups, read_at, now - read_at},
                       demand));
}

/* Rates start afresh when they are next wanted, so that they never span the time between. */
static void forget_unwanted_rates(NvGpu *gpu, MetricGroups wanted)
{
    if (!(wanted & GROUP_NVLINK))
        gpu->nvlink_rx = gpu->nvlink_tx = (Rate){0};
    if (!(wanted & GROUP_SLOWDOWNS))
        gpu->capped[NV_POLICY_POWER] = gpu->capped[NV_POLICY_THERMAL] = (Rate){0};
    if (!(wanted & GROUP_GPM) && gpu->gpm.older_at > 0) {
        Gpu *record = &gpu->record;
        gpu->gpm.older_at = 0;
        record->sm_activity_percent = record->sm_occupancy_percent =
            record->tensor_activity_percent = record->dram_activity_percent =
                record->graphics_activity_percent = value_unknown(VALUE_STALE);
    }
}

/* Returns false when the GPU turns out to be lost. */
static bool take_rare(NvGpu *gpu, const Demand *demand, double now)
{
    for (size_t i = 0; i < rare_reading_count; i++) {
        const Reading *reading = &rare_readings[i];
        if (!is_due(gpu, reading, demand, gpu->rare_read_at[i], now))
            continue;
        if (reading->read(gpu, reading) == NV_GPU_LOST)
            return false;
        gpu->rare_read_at[i] = now;
    }
    return true;
}

/* Ends the calm that proofs rely on, if a reading that was just taken disturbs it. */
static void note_change(NvGpu *gpu, const Reading *reading, Value before)
{
    Value now = metric_get(reading_metric(reading), &gpu->record);
    bool has_changed =
        now.status != before.status || (value_known(now) && now.number != before.number);
    size_t metric = reading->metric;
    if (metric == FILLS(util_percent) && value_or_nan(now) != 0)
        gpu->idle_since = 0;
    if ((metric == FILLS(memory_used_bytes) || metric == FILLS(sm_clock_mhz)) &&
        (has_changed || !value_known(now)))
        gpu->idle_since = 0;
    if (has_changed && (metric == FILLS(performance_state) || metric == FILLS(pcie_generation) ||
                        metric == FILLS(pcie_width)))
        gpu->busy_since = 0;
}

bool nv_readings_take(NvGpu *gpu, const Demand *demand, double now)
{
    forget_unwanted_rates(gpu, demand->groups);

    /* Some drivers report a lost GPU as such; others fail every call with an unknown error. */
    bool anything_answered = false;
    TABLE_EACH (reading, readings) {
        double read_at = gpu->read_at[reading - readings];
        if (!is_due(gpu, reading, demand, read_at, now)) {
            gpu->gpm_has_rested |= reading->read == gpm && demand_is_due(demand, now - read_at);
            continue;
        }
        Value before = metric_get(reading_metric(reading), &gpu->record);
        NvResult result = reading->read(gpu, reading);
        note_change(gpu, reading, before);
        if (result == NV_GPU_LOST)
            return false;
        if (reading_metric(reading)->group == GROUP_CORE && reading->cadence == EVERY_ROUND)
            anything_answered |= result != NV_UNKNOWN;
        gpu->read_at[reading - readings] = result == NEEDS_SECOND_SAMPLE ? 0 : now;
    }
    return anything_answered && (!(demand->groups & GROUPS_RARE) || take_rare(gpu, demand, now));
}
