/* The rule about a GPU whose clocks are held down by more than the work that it was built for. */
#include "model/findings/rules.h"
#include "model/snapshot/product.h"

/* Shares of the highest clock. */
#define POWER_CAPPED_CLOCK 0.6
#define HEAT_CAPPED_CLOCK 0.8 /* a card that holds its target temperature stays above this */

/* Shares of the default power limit. */
#define LOWERED_LIMIT 0.95
#define MUCH_LOWERED_LIMIT 0.7

#define LITTLE_POWER (1 / 3.0) /* of the limit in force */
#define HOT_CELSIUS 80

#define HARDWARE_ALARMS (THROTTLE_HARDWARE_THERMAL | THROTTLE_POWER_BRAKE)

const char *throttle_cause(const Gpu *gpu)
{
    uint64_t bits = gpu_throttle_bits(gpu);
    if (bits & THROTTLE_POWER_BRAKE)
        return "the power supply's brake";
    if (bits & (THROTTLE_SOFTWARE_THERMAL | THROTTLE_HARDWARE_THERMAL))
        return "heat";
    if (bits & THROTTLE_HARDWARE)
        return "a hardware slowdown";
    return bits & THROTTLE_POWER_CAP ? "its power cap" : NULL;
}

static double clock_share(const Gpu *gpu)
{
    return value_or_nan(gpu->sm_clock_mhz) / value_or_nan(gpu->sm_clock_max_mhz);
}

static void report(Detector *detector, Snapshot *snapshot, Report found, const char *cause,
                   const char *evidence)
{
    const Gpu *gpu = found.gpu;
    char clocks[48] = "";
    if (isfinite(clock_share(gpu)))
        text_format(clocks, sizeof clocks, " to %.0f of %.0f MHz", gpu->sm_clock_mhz.number,
                    gpu->sm_clock_max_mhz.number);
    detector_report(detector, snapshot, found, "GPU %d is slowed by %s%s%s", value_int(gpu->index),
                    cause, clocks, evidence);
}

/* Returns whether it found anything. */
static bool check_slowdown(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    /* The plain hardware bit also shows while clocks change, and idle laptops show the driver's
     * thermal bit when they are cold. */
    uint64_t bits = gpu_throttle_bits(gpu);
    bool is_idle = (bits & THROTTLE_IDLE) || value_or_nan(gpu->util_percent) == 0;
    if (gpu_vendor(gpu) != VENDOR_NVIDIA && is_idle) /* they have no bit for that */
        bits |= THROTTLE_IDLE;
    bool by_hardware =
        (bits & HARDWARE_ALARMS) || ((bits & THROTTLE_HARDWARE) && !(bits & THROTTLE_IDLE));
    bool by_driver = (bits & THROTTLE_SOFTWARE_THERMAL) &&
                     (!is_idle || value_or_nan(gpu->temperature_celsius) >= HOT_CELSIUS);
    if (!by_hardware && !by_driver)
        return false;

    Report found = {FINDING_THROTTLED, gpu};
    if (bits & THROTTLE_POWER_BRAKE)
        found.cure = "Check the machine's power supplies and the GPU's power cables";
    else if (bits & (THROTTLE_SOFTWARE_THERMAL | THROTTLE_HARDWARE_THERMAL))
        found.cure = "Check its fans, its airflow and the room's temperature";
    bool is_by_design =
        gpu_is_integrated_graphics(gpu) || /* which share their processor's limits */
        (!by_hardware && (gpu_is_in_laptop(gpu) || clock_share(gpu) >= HEAT_CAPPED_CLOCK));
    if (is_by_design) {
        found.at_most = SEVERITY_NOTICE;
        found.cure = "Nothing is wrong, though better cooling would make it faster";
    }

    char heat[32] = "";
    if (value_known(gpu->temperature_celsius))
        text_format(heat, sizeof heat, ", at %.0f°C", gpu->temperature_celsius.number);
    report(detector, snapshot, found, throttle_cause(gpu), heat);
    return true;
}

/* Running into the default cap is how a loaded GPU works, and halves a T4's clock. */
static void check_power_cap(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    uint64_t bits = gpu_throttle_bits(gpu);
    if (!(bits & THROTTLE_POWER_CAP) || (bits & THROTTLE_IDLE) ||
        !(clock_share(gpu) < POWER_CAPPED_CLOCK) || value_or_nan(gpu->util_percent) < BUSY_PERCENT)
        return;

    double limit = value_or_nan(gpu->power_limit_watts);
    double usual = value_or_nan(gpu->power_limit_default_watts);
    double drawn = value_or_nan(gpu->power_watts);
    Report found = {FINDING_THROTTLED, gpu};
    char evidence[96];
    if (limit < LOWERED_LIMIT * usual) {
        text_format(evidence, sizeof evidence, ": the limit is %.0f W, and the default %.0f W",
                    limit, usual);
        found.at_most = limit > MUCH_LOWERED_LIMIT * usual ? SEVERITY_NOTICE : SEVERITY_WARNING;
        found.cure = gpu_words(gpu)->power_limit_cure;
    } else if (drawn < LITTLE_POWER * limit && gpu_vendor(gpu) == VENDOR_NVIDIA) {
        /* Other vendors' bits also stand for limits on peaks, which a mean does not show. */
        text_format(evidence, sizeof evidence, ", though it draws only %.0f of %.0f W", drawn,
                    limit);
        found.cure = "Check its power cables, and whether a reset clears it";
    } else {
        return;
    }
    if (gpu_is_in_laptop(gpu)) {
        found.at_most = SEVERITY_NOTICE;
        found.cure = "For more speed, plug the laptop in and choose its performance profile";
    }
    report(detector, snapshot, found, "its power cap", evidence);
}

void rules_check_throttling(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    if (!check_slowdown(detector, snapshot, gpu))
        check_power_cap(detector, snapshot, gpu);
}
