/* The readings of i915 and xe, which have the same ones under different names. A GPU of several
 * tiles gives its first tile's clock and throttling. */
#include "probe/gpu/drm/gpu.h"
#include "probe/gpu/drm/intel_memory.h"

#define MOST_MHZ 20000
#define MOST_WATTS 5000
#define MOST_COUNT 1e15
#define XE_GT "device/tile0/gt0/"

/* Under the card's folder. */
static const struct Paths {
    const char *clock, *highest_clock, *idle_time, *throttled, *reason_prefix;
} i915_paths = {"gt_act_freq_mhz", "gt_RP0_freq_mhz", "gt/gt0/rc6_residency_ms",
                "gt/gt0/throttle_reason_status", "gt/gt0/throttle_reason_"},
  xe_paths = {XE_GT "freq0/act_freq", XE_GT "freq0/rp0_freq", XE_GT "gtidle/idle_residency_ms",
              XE_GT "freq0/throttle/status", XE_GT "freq0/throttle/reason_"};

static const struct Paths *paths_of(const DrmGpu *gpu)
{
    return gpu->identity.card.driver == DRM_XE ? &xe_paths : &i915_paths;
}

static Value read_throttling(DrmGpu *gpu)
{
    static const struct {
        const char *name;
        ThrottleReason reason;
    } causes[] = {
        {"pl1", THROTTLE_POWER_CAP},         {"pl2", THROTTLE_POWER_CAP},
        {"pl4", THROTTLE_POWER_CAP},         {"thermal", THROTTLE_SOFTWARE_THERMAL},
        {"ratl", THROTTLE_SOFTWARE_THERMAL}, {"prochot", THROTTLE_HARDWARE},
        {"vr_tdc", THROTTLE_BOARD_LIMIT},    {"vr_thermalert", THROTTLE_HARDWARE_THERMAL},
    };
    Value any = attribute_number(&gpu->folder, paths_of(gpu)->throttled, 1, MOST_COUNT);
    if (!value_true(any))
        return any;
    unsigned bits = 0;
    TABLE_EACH (cause, causes) {
        char path[80];
        text_format(path, sizeof path, "%s%s", paths_of(gpu)->reason_prefix, cause->name);
        bits |= value_true(attribute_number(&gpu->folder, path, 1, 1)) ? cause->reason : 0;
    }
    return value_number(bits);
}

static void read_time_awake(DrmGpu *gpu, double now)
{
    Value idle_seconds = attribute_number(&gpu->folder, paths_of(gpu)->idle_time, 1e-3, MOST_COUNT);
    Value idle =
        rate_update(&gpu->idle_time, value_unless_zero(idle_seconds), now); /* 0: it never idles */
    gpu->record.util_percent =
        value_known(idle) ? value_number(CLAMP(100 * (1 - idle.number), 0, 100)) : idle;
    gpu->record.util_source = value_number(UTIL_FROM_TIME_AWAKE);
}

/* The card's counter, or else the chip's. Some kernels leave the first at 0. */
static void read_energy(DrmGpu *gpu, double now)
{
    Procfs *folder = &gpu->hwmon.folder;
    Value joules = value_unless_zero(attribute_number(folder, "energy1_input", 1e-6, MOST_COUNT));
    if (joules.status == VALUE_UNSUPPORTED)
        joules = value_unless_zero(attribute_number(folder, "energy2_input", 1e-6, MOST_COUNT));
    Value watts = rate_update(&gpu->energy, joules, now);
    bool is_junk = value_or_nan(watts) == 0 || value_or_nan(watts) > MOST_WATTS;
    gpu->record.energy_joules = joules;
    gpu->record.power_watts = is_junk ? value_unknown(VALUE_STALE) : watts;
}

static void read_sensors(DrmGpu *gpu, MetricGroups groups, double now)
{
    Gpu *record = &gpu->record;
    Hwmon *hwmon = &gpu->hwmon;
    read_time_awake(gpu, now);
    read_energy(gpu, now);
    if (!gpu->identity.is_integrated)
        intel_memory_read(&gpu->identity.card, record);
    if (groups & GROUP_HEALTH) {
        record->temperature_celsius = hwmon_celsius(hwmon, hwmon->chip, "input");
        record->sm_clock_mhz = record->graphics_clock_mhz =
            attribute_number(&gpu->folder, paths_of(gpu)->clock, 1, MOST_MHZ);
        record->throttle_reasons = read_throttling(gpu);
    }
    if (groups & GROUP_FAN) /* its duty is the user's setting, and 0 without one */
        record->fan_percent = hwmon_fan_speed_percent(hwmon);
    if (groups & GROUP_DETAIL)
        record->memory_temperature_celsius = hwmon_celsius(hwmon, hwmon->memory, "input");
}

static void read_slow_sensors(DrmGpu *gpu, MetricGroups groups)
{
    static const char *const limits[] = {"power1_max", "power2_max", "power1_cap"};
    Gpu *record = &gpu->record;
    Hwmon *hwmon = &gpu->hwmon;
    if (groups & GROUP_HEALTH) {
        TABLE_EACH (file, limits)
            if ((record->power_limit_watts = hwmon_watts(hwmon, *file)).status != VALUE_UNSUPPORTED)
                break;
        record->slowdown_temperature_celsius = hwmon_celsius(hwmon, hwmon->chip, "crit");
        record->sm_clock_max_mhz = value_unless_zero(
            attribute_number(&gpu->folder, paths_of(gpu)->highest_clock, 1, MOST_MHZ));
    }
    if (groups & GROUP_LIMITS)
        record->shutdown_temperature_celsius = hwmon_celsius(hwmon, hwmon->chip, "emergency");
}

const DrmSensors intel_sensors = {NULL, read_sensors, read_slow_sensors};
