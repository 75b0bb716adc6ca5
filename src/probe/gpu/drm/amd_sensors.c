/* The readings of amdgpu, of which radeon has a few. Two of its files are never read: pcie_bw
 * sleeps for a second, and reading xgmi_error clears it. */
#include "probe/gpu/drm/amd_ras.h"
#include "probe/gpu/drm/gpu.h"
#include "probe/gpu/drm/levels.h"

#define MOST_BYTES 1e15
#define MOST_MHZ 20000
#define NEAR_LIMIT_CELSIUS 15
#define HOT_CELSIUS 85        /* where the sensor has no limit */
#define THROTTLED_PERCENT 5.0 /* of the time, from which something counts as a reason */

static Value read_bytes(DrmGpu *gpu, const char *file)
{
    return attribute_number(&gpu->device, file, 1, MOST_BYTES);
}

static double ram_bytes(DrmGpu *gpu)
{
    if (gpu->ram_bytes == 0) {
        Procfs procfs;
        procfs_open(&procfs, procfs_path());
        gpu->ram_bytes = KIB * procfs_labelled_number(procfs_read(&procfs, "meminfo"), "MemTotal:");
        procfs_close(&procfs);
    }
    return gpu->ram_bytes;
}

/* An APU's VRAM is a small part of RAM that the firmware sets aside. It takes the rest as GTT,
 * whose limit may be set to more than there is. */
static void read_memory(DrmGpu *gpu)
{
    Value total = value_unless_zero(read_bytes(gpu, "mem_info_vram_total"));
    Value used = read_bytes(gpu, "mem_info_vram_used");
    if (gpu->identity.is_integrated && !drm_card_is_mi300a(&gpu->identity.card)) {
        Value gtt_total = read_bytes(gpu, "mem_info_gtt_total");
        Value gtt_used = read_bytes(gpu, "mem_info_gtt_used");
        total.number += gtt_total.number > ram_bytes(gpu) ? ram_bytes(gpu) : gtt_total.number;
        used.number += gtt_used.number;
        total = value_known(gtt_total) ? total : gtt_total;
        used = value_known(gtt_used) ? used : gtt_used;
    }
    if (value_or_nan(used) > value_or_nan(total))
        used = value_unknown(VALUE_STALE);
    Gpu *record = &gpu->record;
    record->memory_total_bytes = total;
    record->memory_used_bytes = used;
    record->memory_free_bytes = !value_known(total)  ? total
                                : !value_known(used) ? used
                                                     : value_number(total.number - used.number);
}

static bool is_hot(DrmGpu *gpu)
{
    int sensor = gpu->hwmon.hotspot ? gpu->hwmon.hotspot : gpu->hwmon.chip;
    double limit = value_or_nan(hwmon_celsius(&gpu->hwmon, sensor, "crit"));
    return value_or_nan(hwmon_celsius(&gpu->hwmon, sensor, "input")) >=
           (isnan(limit) ? HOT_CELSIUS : limit - NEAR_LIMIT_CELSIUS);
}

static Value reasons_in_status(DrmGpu *gpu, Value status)
{
    uint64_t bits = (uint64_t)status.number;
    unsigned if_cold = amd_throttle_reasons(bits, false);
    unsigned if_hot = amd_throttle_reasons(bits, true);
    return value_number(if_cold == if_hot || !is_hot(gpu) ? if_cold : if_hot);
}

static void read_residencies(Gpu *record, const AmdMetrics *before, const AmdMetrics *now)
{
    static const unsigned reasons[RESIDENCY_COUNT] = {
        [RESIDENCY_PROCHOT] = THROTTLE_HARDWARE,
        [RESIDENCY_POWER] = THROTTLE_POWER_CAP,
        [RESIDENCY_CHIP_HEAT] = THROTTLE_SOFTWARE_THERMAL,
        [RESIDENCY_REGULATOR_HEAT] = THROTTLE_SOFTWARE_THERMAL,
        [RESIDENCY_MEMORY_HEAT] = THROTTLE_SOFTWARE_THERMAL,
    };
    double ticks = value_or_nan(now->ticks) - value_or_nan(before->ticks);
    Value percents[RESIDENCY_COUNT];
    unsigned bits = 0;
    for (Residency i = 0; i < RESIDENCY_COUNT; i++) {
        double held = value_or_nan(now->residencies[i]) - value_or_nan(before->residencies[i]);
        percents[i] = ticks > 0 && held >= 0 ? value_number(MIN(100 * held / ticks, 100))
                                             : value_unknown(VALUE_STALE);
        bits |= value_or_nan(percents[i]) >= THROTTLED_PERCENT ? reasons[i] : 0;
    }
    record->throttle_reasons = ticks > 0 ? value_number(bits) : value_unknown(VALUE_STALE);
    record->power_capped_percent = percents[RESIDENCY_POWER];
    record->heat_capped_percent = percents[RESIDENCY_CHIP_HEAT];
}

static void read_metrics(DrmGpu *gpu)
{
    const char *bytes = procfs_read(&gpu->device, "gpu_metrics");
    AmdMetrics metrics = amd_metrics_parse((Span){bytes, bytes ? gpu->device.contents.length : 0});
    Gpu *record = &gpu->record;

    /* Radeons count energy in 32 bits, in a unit that is not documented. */
    record->energy_joules = drm_card_is_early_instinct(&gpu->identity.card) || metrics.is_instincts
                                ? metrics.energy_joules
                                : value_unknown(VALUE_UNSUPPORTED);
    if (value_known(metrics.ticks))
        read_residencies(record, &gpu->metrics, &metrics);
    else if (value_known(metrics.throttle_status))
        record->throttle_reasons = reasons_in_status(gpu, metrics.throttle_status);
    else
        record->throttle_reasons = metrics.throttle_status;
    gpu->metrics = metrics;
}

static Value read_clock(DrmGpu *gpu, const char *file)
{
    return attribute_number(&gpu->hwmon.folder, file, 1e-6, MOST_MHZ);
}

static void read_sensors(DrmGpu *gpu, MetricGroups groups, double now)
{
    (void)now;
    Gpu *record = &gpu->record;
    Hwmon *hwmon = &gpu->hwmon;
    record->util_percent = attribute_number(&gpu->device, "gpu_busy_percent", 1, 100);
    record->util_source = value_number(UTIL_FROM_DRIVER);
    record->memory_bus_percent = attribute_number(&gpu->device, "mem_busy_percent", 1, 100);
    record->power_watts = hwmon_watts(hwmon, "power1_average");
    if (!value_known(record->power_watts)) {
        Value instant = hwmon_watts(hwmon, "power1_input");
        record->power_watts = instant.status == VALUE_UNSUPPORTED ? record->power_watts : instant;
    }
    if (groups & GROUP_HEALTH) {
        record->temperature_celsius = hwmon_celsius(hwmon, hwmon->chip, "input");
        record->sm_clock_mhz = record->graphics_clock_mhz = read_clock(gpu, "freq1_input");

        /* From RDNA 3 on, the highest level is a typical clock, which the chip passes. */
        if (value_or_nan(record->sm_clock_mhz) > value_or_nan(record->sm_clock_max_mhz))
            record->sm_clock_max_mhz = value_unknown(VALUE_UNSUPPORTED);
    }
    if (groups & (GROUP_HEALTH | GROUP_ENERGY | GROUP_SLOWDOWNS))
        read_metrics(gpu);
    if (groups & GROUP_FAN) {
        Value duty = hwmon_fan_duty_percent(hwmon);
        record->fan_percent =
            duty.status == VALUE_UNSUPPORTED ? hwmon_fan_speed_percent(hwmon) : duty;
    }
    if (groups & GROUP_DETAIL) {
        record->memory_temperature_celsius = hwmon_celsius(hwmon, hwmon->memory, "input");
        record->memory_clock_mhz = read_clock(gpu, "freq2_input");
    }
}

static Value read_text(DrmGpu *gpu, const char *file, char *text, size_t size)
{
    attribute_text(&gpu->device, file, text, size);
    return value_text_if_any(text, VALUE_UNSUPPORTED);
}

static void read_slow_sensors(DrmGpu *gpu, MetricGroups groups)
{
    Gpu *record = &gpu->record;
    Hwmon *hwmon = &gpu->hwmon;
    if (groups & GROUP_HEALTH) {
        record->power_limit_watts = hwmon_watts(hwmon, "power1_cap");
        record->power_limit_default_watts = hwmon_watts(hwmon, "power1_cap_default");
        record->slowdown_temperature_celsius = hwmon_celsius(hwmon, hwmon->chip, "crit");
        record->sm_clock_max_mhz = levels_highest_mhz(procfs_read(&gpu->device, "pp_dpm_sclk"));
    }
    if (groups & (GROUP_HEALTH | GROUP_DETAIL))
        amd_ras_read(&gpu->device, record);
    if (groups & GROUP_DETAIL) {
        record->memory_clock_max_mhz = levels_highest_mhz(procfs_read(&gpu->device, "pp_dpm_mclk"));
        record->pcie_replay_count = attribute_number(&gpu->device, "pcie_replay_count", 1, 1e15);
    }
    if (groups & GROUP_LIMITS) {
        record->power_limit_min_watts = hwmon_watts(hwmon, "power1_cap_min");
        record->power_limit_max_watts = hwmon_watts(hwmon, "power1_cap_max");
        record->shutdown_temperature_celsius = hwmon_celsius(hwmon, hwmon->chip, "emergency");
    }
    if (groups & GROUP_BOARD) {
        record->serial = read_text(gpu, "serial_number", gpu->serial, sizeof gpu->serial);
        record->vbios_version =
            read_text(gpu, "vbios_version", gpu->vbios_version, sizeof gpu->vbios_version);
    }
}

const DrmSensors amd_sensors = {read_memory, read_sensors, read_slow_sensors};
