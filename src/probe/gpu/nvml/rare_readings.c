/* The readings that only nvidia-smi's formats show. */
#include "os/clock.h"
#include "probe/gpu/nvml/board.h"
#include "probe/gpu/nvml/repairs.h"

enum {
    MOST_SAMPLES = 1024, /* drivers keep about a hundred */
    SECOND = 1           /* of two numbers */
};

static NvResult pci_ids(NvGpu *gpu, const Reading *reading)
{
    NvPci got = {0};
    NvResult result = NV_CALL(gpu->api->pci, gpu->handle, &got);
    gpu->record.pci_subsystem_id = nv_value(result, got.subsystem_id, ANY);
    return reading_store(gpu, reading, result, got.device_id);
}

static NvResult pci_class(NvGpu *gpu, const Reading *reading)
{
    NvPciExtended got = {.version = NV_STRUCT_VERSION(NvPciExtended, 1)};
    NvResult result = NV_CALL(gpu->api->pci_extended, gpu->handle, &got);
    gpu->record.pci_subclass = nv_value(result, got.subclass, reading->limit);
    return reading_store(gpu, reading, result, got.base_class);
}

static NvResult compute_capability(NvGpu *gpu, const Reading *reading)
{
    int major = 0;
    int minor = 0;
    NvResult result = NV_CALL(gpu->api->compute_capability, gpu->handle, &major, &minor);
    return reading_store(gpu, reading, result,
                         minor >= 0 && minor <= 9 ? major + minor / 10.0 : NAN);
}

static NvResult encoder_stats(NvGpu *gpu, const Reading *reading)
{
    unsigned got[3] = {0};
    NvResult result = NV_CALL(gpu->api->encoder_stats, gpu->handle, &got[0], &got[1], &got[2]);
    gpu->record.encoder_frames_per_second = nv_value(result, got[1], ANY);
    gpu->record.encoder_latency_microseconds = nv_value(result, got[2], ANY);
    return reading_store(gpu, reading, result, got[0]);
}

static NvResult capture_stats(NvGpu *gpu, const Reading *reading)
{
    NvCaptureStats got = {0};
    NvResult result = NV_CALL(gpu->api->capture_stats, gpu->handle, &got);
    gpu->record.capture_frames_per_second = nv_value(result, got.frames_per_second, ANY);
    gpu->record.capture_latency_microseconds = nv_value(result, got.latency_microseconds, ANY);
    return reading_store(gpu, reading, result, got.sessions);
}

static NvResult protected_memory(NvGpu *gpu, const Reading *reading)
{
    NvMemory got = {0};
    NvResult result = NV_CALL(gpu->api->protected_memory, gpu->handle, &got);
    gpu->record.protected_memory_total_bytes = nv_value(result, (double)got.total, ANY);
    return reading_store(gpu, reading, result, (double)got.used);
}

static NvResult store_field(NvGpu *gpu, const Reading *reading, unsigned id, unsigned scope)
{
    double number;
    NvResult result = reading_ask_field(gpu, id, scope, &number);
    return reading_store(gpu, reading, result, number);
}

static NvResult field(NvGpu *gpu, const Reading *reading)
{
    return store_field(gpu, reading, reading->which, 0);
}

static NvResult memory_power(NvGpu *gpu, const Reading *reading)
{
    return store_field(gpu, reading, NV_FIELD_POWER_AVERAGE, NV_POWER_OF_MEMORY);
}

static NvResult module_power(NvGpu *gpu, const Reading *reading)
{
    return store_field(gpu, reading, reading->which, NV_POWER_OF_MODULE);
}

/* These fields came with driver 575 and moved after 580.76.05. In other releases, the same ids name
 * something else. */
static NvResult moved_field(NvGpu *gpu, const Reading *reading)
{
    enum {
        MOVED_BY = 18
    };
    if (strverscmp(gpu->driver_version, "575") < 0)
        return reading_store(gpu, reading, NV_NOT_SUPPORTED, 0);
    bool has_moved = strverscmp(gpu->driver_version, "580.76.05") > 0;
    return store_field(gpu, reading, reading->which - (has_moved ? 0 : MOVED_BY), 0);
}

/* Unlike other readings, a margin can be negative. */
static NvResult store_margin(NvGpu *gpu, const Reading *reading, NvResult result, double celsius)
{
    Value margin = nv_value(result, fabs(celsius), CELSIUS);
    metric_set(reading_metric(reading), &gpu->record,
               value_known(margin) ? value_number(celsius) : margin);
    return result;
}

static NvResult margin_now(NvGpu *gpu, const Reading *reading)
{
    NvMargin got = {.version = NV_STRUCT_VERSION(NvMargin, 1)};
    NvResult result = NV_CALL(gpu->api->temperature_margin, gpu->handle, &got);
    return store_margin(gpu, reading, result, got.celsius);
}

static NvResult margin_field(NvGpu *gpu, const Reading *reading)
{
    double celsius;
    NvResult result = reading_ask_field(gpu, reading->which, 0, &celsius);
    return store_margin(gpu, reading, result, celsius);
}

static NvResult capped_share(NvGpu *gpu, const Reading *reading)
{
    NvViolation got = {0};
    NvResult result = NV_CALL(gpu->api->violation, gpu->handle, reading->which, &got);
    Value hundredths = nv_value(result, (double)got.nanoseconds / NANO * PERCENT, ANY);
    Value share = rate_update(&gpu->capped[reading->which], hundredths, clock_monotonic());
    if (value_or_nan(share) > PERCENT) /* the counter moves in steps */
        share.number = PERCENT;
    metric_set(reading_metric(reading), &gpu->record, share);
    return result;
}

static NvResult samples(NvGpu *gpu, const Reading *reading)
{
    NvSample got[MOST_SAMPLES];
    NvFieldType type = NV_TYPE_UINT;
    unsigned count = 0;
    NvResult result =
        NV_CALL(gpu->api->samples, gpu->handle, reading->which, 0, &type, &count, NULL);
    count = MIN(count, MOST_SAMPLES);
    if (result == NV_OK)
        result = NV_CALL(gpu->api->samples, gpu->handle, reading->which, 0, &type, &count, got);
    if (result == NV_OK && (count == 0 || count > MOST_SAMPLES))
        result = NV_NOT_FOUND;
    if (result != NV_OK)
        return reading_store(gpu, reading, result, 0);

    double first = INFINITY, last = 0, lowest = INFINITY, highest = 0, sum = 0;
    for (const NvSample *sample = got; sample < got + count; sample++) {
        double number = nv_number(type, sample->value) / MAX(reading->divisor, 1);
        first = MIN(first, (double)sample->microseconds);
        last = MAX(last, (double)sample->microseconds);
        lowest = MIN(lowest, number);
        highest = MAX(highest, number);
        sum += number;
    }
    SampleStats *stats = &gpu->samples[reading->which];
    *stats = (SampleStats){(last - first) / 1e6, count, highest, lowest, sum / count};
    bool is_junk = !(lowest >= 0 && highest <= reading->limit);
    metric_set(reading_metric(reading), &gpu->record,
               is_junk ? value_unknown(VALUE_STALE)
                       : (Value){.stats = stats, .status = VALUE_KNOWN});
    return result;
}

#define MILLIWATTS(reader, function) reader, WATTS, CALL(function), .divisor = MILLI
#define THRESHOLD(which) read_number_of, CELSIUS, CALL(temperature_threshold), NV_THRESHOLD_##which
#define CLOCK(function, which) read_number_of, MHZ, CALL(function), NV_CLOCK_##which
#define NANOSECONDS(reader, id) reader, ANY, .which = NV_FIELD_##id, .divisor = NANO
#define ERRORS_AT(place, kind, span)                                                               \
    EVERY_FEW_SECONDS, read_errors_at, ANY,                                                        \
        .which = NV_ERRORS_AT(NV_LOCATION_##place, NV_ECC_##kind, NV_ECC_##span)

const Reading rare_readings[] = {
    {FILLS(serial), ONCE, read_serial, CALL(serial)},
    {FILLS(vbios_version), ONCE, read_vbios_version, CALL(vbios_version)},
    {FILLS(board_part_number), ONCE, read_part_number, CALL(part_number)},
    {FILLS(gsp_version), ONCE, .read = read_gsp_version},
    {FILLS(brand), ONCE, .read = read_brand},
    {FILLS(architecture), ONCE, .read = read_architecture},
    {FILLS(virtualization), ONCE, .read = read_virtualization},
    {FILLS(pci_device_id), ONCE, pci_ids, .limit = ANY},
    {FILLS(pci_class), ONCE, pci_class, .limit = UINT8_MAX},
    {FILLS(pcie_generation_gpu_max), ONCE, read_number, 16, CALL(pcie_generation_gpu_max)},
    {FILLS(compute_capability), ONCE, compute_capability, .limit = 100},
    {FILLS(throttle_reasons_supported), ONCE, read_wide_number, UINT32_MAX,
     CALL(throttle_reasons_supported)},

    {FILLS(power_limit_requested_watts), EVERY_FEW_SECONDS,
     MILLIWATTS(read_number, power_limit_requested)},
    {FILLS(power_limit_min_watts), ONCE, MILLIWATTS(read_one_of_two, power_limit_range)},
    {FILLS(power_limit_max_watts), ONCE, MILLIWATTS(read_one_of_two, power_limit_range),
     .which = SECOND},
    {FILLS(shutdown_temperature_celsius), ONCE, THRESHOLD(SHUTDOWN)},
    {FILLS(temperature_max_celsius), ONCE, THRESHOLD(GPU_MAX)},
    {FILLS(memory_temperature_max_celsius), ONCE, THRESHOLD(MEMORY_MAX)},
    {FILLS(target_temperature_celsius), EVERY_FEW_SECONDS, THRESHOLD(TARGET)},
    {FILLS(shutdown_margin_celsius), ONCE, margin_field, .which = NV_FIELD_SHUTDOWN_MARGIN},
    {FILLS(slowdown_margin_celsius), ONCE, margin_field, .which = NV_FIELD_SLOWDOWN_MARGIN},
    {FILLS(operating_margin_celsius), ONCE, margin_field, .which = NV_FIELD_GPU_MAX_MARGIN},
    {FILLS(memory_operating_margin_celsius), ONCE, margin_field,
     .which = NV_FIELD_MEMORY_MAX_MARGIN},
    {FILLS(graphics_clock_max_mhz), ONCE, CLOCK(clock_max, GRAPHICS)},
    {FILLS(video_clock_max_mhz), ONCE, CLOCK(clock_max, VIDEO)},
    {FILLS(boost_clock_max_mhz), ONCE, CLOCK(boost_clock_max, GRAPHICS)},

    {FILLS(application_clock_mhz), EVERY_FEW_SECONDS, CLOCK(application_clock, GRAPHICS)},
    {FILLS(application_memory_clock_mhz), EVERY_FEW_SECONDS, CLOCK(application_clock, MEMORY)},
    {FILLS(application_clock_default_mhz), ONCE, CLOCK(application_clock_default, GRAPHICS)},
    {FILLS(application_memory_clock_default_mhz), ONCE, CLOCK(application_clock_default, MEMORY)},
    {FILLS(display_attached), EVERY_FEW_SECONDS, read_number, 1, CALL(display_attached)},
    {FILLS(display_active), EVERY_FEW_SECONDS, read_number, 1, CALL(display_active)},
    {FILLS(ecc_enabled), EVERY_FEW_SECONDS, read_one_of_two, 1, CALL(ecc_mode)},
    {FILLS(ecc_enabled_pending), EVERY_FEW_SECONDS, read_one_of_two, 1, CALL(ecc_mode), SECOND},
    {FILLS(mig_enabled_pending), EVERY_FEW_SECONDS, read_one_of_two, 1, CALL(mig_mode), SECOND},
    {FILLS(power_management), ONCE, read_number, 1, CALL(power_management)},
    {FILLS(accounting_enabled), EVERY_FEW_SECONDS, read_number, 1, CALL(accounting_mode)},
    {FILLS(accounting_capacity), ONCE, read_number, ANY, CALL(accounting_capacity)},
    {FILLS(fabric_state), EVERY_FEW_SECONDS, .read = read_fabric},

    {FILLS(jpeg_percent), EVERY_FEW_SECONDS, read_one_of_two, PERCENT, CALL(jpeg)},
    {FILLS(optical_flow_percent), EVERY_FEW_SECONDS, read_one_of_two, PERCENT, CALL(optical_flow)},
    {FILLS(encoder_session_count), EVERY_FEW_SECONDS, encoder_stats, .limit = ANY},
    {FILLS(capture_session_count), EVERY_FEW_SECONDS, capture_stats, .limit = ANY},

    {FILLS(power_average_watts), EVERY_ROUND, field, WATTS, .which = NV_FIELD_POWER_AVERAGE, MILLI},
    {FILLS(power_instant_watts), EVERY_ROUND, field, WATTS, .which = NV_FIELD_POWER_INSTANT, MILLI},
    {FILLS(memory_power_watts), EVERY_ROUND, memory_power, WATTS, .divisor = MILLI},
    {FILLS(module_power_average_watts), EVERY_ROUND, module_power, WATTS,
     .which = NV_FIELD_POWER_AVERAGE, MILLI},
    {FILLS(module_power_instant_watts), EVERY_ROUND, module_power, WATTS,
     .which = NV_FIELD_POWER_INSTANT, MILLI},
    {FILLS(temperature_margin_celsius), EVERY_FEW_SECONDS, .read = margin_now},
    {FILLS(protected_memory_used_bytes), EVERY_FEW_SECONDS, protected_memory, .limit = ANY},

    {FILLS(power_capped_percent), EVERY_ROUND, capped_share, .which = NV_POLICY_POWER},
    {FILLS(heat_capped_percent), EVERY_ROUND, capped_share, .which = NV_POLICY_THERMAL},
    {FILLS(power_cap_seconds), EVERY_FEW_SECONDS, NANOSECONDS(field, POWER_CAP_TIME)},
    {FILLS(sync_boost_seconds), EVERY_FEW_SECONDS, NANOSECONDS(field, SYNC_BOOST_TIME)},
    {FILLS(sw_thermal_seconds), EVERY_FEW_SECONDS, NANOSECONDS(moved_field, SW_THERMAL_TIME)},
    {FILLS(hw_thermal_seconds), EVERY_FEW_SECONDS, NANOSECONDS(moved_field, HW_THERMAL_TIME)},
    {FILLS(power_brake_seconds), EVERY_FEW_SECONDS, NANOSECONDS(moved_field, POWER_BRAKE_TIME)},

    {FILLS(dram_corrected_count), ERRORS_AT(DRAM, CORRECTED, VOLATILE)},
    {FILLS(dram_corrected_lifetime_count), ERRORS_AT(DRAM, CORRECTED, AGGREGATE)},
    {FILLS(dram_uncorrected_count), ERRORS_AT(DRAM, UNCORRECTED, VOLATILE)},
    {FILLS(dram_uncorrected_lifetime_count), ERRORS_AT(DRAM, UNCORRECTED, AGGREGATE)},
    {FILLS(sram_corrected_count), ERRORS_AT(SRAM, CORRECTED, VOLATILE)},
    {FILLS(sram_corrected_lifetime_count), ERRORS_AT(SRAM, CORRECTED, AGGREGATE)},
    {FILLS(sram_uncorrected_count), ERRORS_AT(SRAM, UNCORRECTED, VOLATILE)},
    {FILLS(sram_uncorrected_lifetime_count), ERRORS_AT(SRAM, UNCORRECTED, AGGREGATE)},
    {FILLS(sram_parity_count), EVERY_FEW_SECONDS, read_sram_kinds, .limit = ANY},
    {FILLS(retired_pages_corrected_count), EVERY_FEW_SECONDS, field, ANY,
     .which = NV_FIELD_RETIRED_CORRECTED},
    {FILLS(retired_pages_uncorrected_count), EVERY_FEW_SECONDS, field, ANY,
     .which = NV_FIELD_RETIRED_UNCORRECTED},
    {FILLS(channel_repair_pending), EVERY_FEW_SECONDS, read_repair_parts, .limit = 1},
    {FILLS(banks_spare_max_count), EVERY_FEW_SECONDS, read_spare_rows, .limit = ANY},

    {FILLS(util_samples), EVERY_ROUND, samples, PERCENT, .which = NV_SAMPLES_UTIL},
    {FILLS(memory_bus_samples), EVERY_ROUND, samples, PERCENT, .which = NV_SAMPLES_MEMORY_BUS},
    {FILLS(encoder_samples), EVERY_ROUND, samples, PERCENT, .which = NV_SAMPLES_ENCODER},
    {FILLS(decoder_samples), EVERY_ROUND, samples, PERCENT, .which = NV_SAMPLES_DECODER},
    {FILLS(power_samples), EVERY_ROUND, samples, WATTS, .which = NV_SAMPLES_POWER, MILLI},
    {FILLS(sm_clock_samples), EVERY_ROUND, samples, MHZ, .which = NV_SAMPLES_SM_CLOCK},
    {FILLS(memory_clock_samples), EVERY_ROUND, samples, MHZ, .which = NV_SAMPLES_MEMORY_CLOCK},
};
const size_t rare_reading_count = COUNT_OF(rare_readings);
_Static_assert(COUNT_OF(rare_readings) <= NV_MOST_RARE_READINGS, "each has a slot in rare_read_at");
