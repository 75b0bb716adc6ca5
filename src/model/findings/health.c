/* Rules about the driver and about each GPU by itself. */
#include "base/format.h"
#include "model/findings/rules.h"

#define BUSY_PERCENT 50
#define XID_REMEMBERED 600.0   /* seconds */
#define POWER_CAPPED_CLOCK 0.6 /* of the highest; a milder cap is how a loaded GPU runs */
#define NEARLY_FULL 0.95
#define UNATTRIBUTED_LEAST (512 * MIB)
#define RESERVED_AT_MOST (1024 * MIB) /* allowed for where the driver counts it as used */
#define UNATTRIBUTED_SECONDS 3.0      /* memory and the lists are not read at the same instant */
#define LINK_SECONDS 6.0              /* longer than a reading of the link can be old */

void rules_check_host(Snapshot *snapshot)
{
    if (value_int(snapshot->host.state) == HOST_STALE)
        finding_add(snapshot, FINDING_DRIVER_HUNG, NULL, NULL,
                    snapshot_printf(snapshot, "readings are stale: %s",
                                    value_text_or(snapshot->host.error, "no answer")));
}

static void check_state(Analyst *analyst, Snapshot *snapshot, const Gpu *gpu)
{
    int index = value_int(gpu->index);
    if (value_int(gpu->state) == GPU_LOST)
        finding_add(snapshot, FINDING_GPU_LOST, gpu, NULL,
                    snapshot_printf(snapshot, "GPU %d is lost: the driver cannot reach it", index));
    if (value_int(gpu->state) != GPU_STALE)
        return;

    const Watch *watch = analyst_watch(analyst, FINDING_DRIVER_HUNG, gpu, NULL);
    double silent = watch ? analyst->now - watch->since : 0;
    if (value_int(snapshot->host.state) == HOST_OK)
        finding_add(snapshot, FINDING_DRIVER_HUNG, gpu, NULL,
                    snapshot_printf(snapshot,
                                    "GPU %d is not answering: a driver call is overdue%s%s", index,
                                    silent >= 1 ? " by " : "",
                                    silent >= 1 ? format_elapsed_in_words(silent).text : ""));
}

static const char *xid_meaning(const Gpu *gpu)
{
    if (gpu_xid_blames_program(gpu))
        return " (a program's fault, as a rule)";
    switch (value_int(gpu->xid_last_code)) {
    case 48:
    case 94:
    case 95:
        return " (an uncorrectable memory error)";
    case 74:
        return " (an NVLink error)";
    case 79:
        return " (it fell off the bus)";
    default:
        return "";
    }
}

static void check_errors(Snapshot *snapshot, const Gpu *gpu)
{
    int index = value_int(gpu->index);
    double uncorrected = value_or_nan(gpu->ecc_uncorrected_count);
    if (uncorrected > 0)
        finding_add(snapshot, FINDING_ECC, gpu, NULL,
                    snapshot_printf(snapshot,
                                    "GPU %d has had %.0f uncorrected memory error%s since the "
                                    "driver loaded",
                                    index, uncorrected, uncorrected == 1 ? "" : "s"));

    double age = snapshot->time - value_or_nan(gpu->xid_last_time);
    int code = value_int(gpu->xid_last_code);
    if (age < XID_REMEMBERED)
        finding_add(snapshot, FINDING_XID, gpu, NULL,
                    snapshot_printf(snapshot, "GPU %d reported Xid %s%s %s ago, %.0f in all", index,
                                    code < 0 ? "unknown" : format_fixed(code, 0).text,
                                    xid_meaning(gpu), format_elapsed_in_words(MAX(age, 0)).text,
                                    value_or_nan(gpu->xid_count)));
}

const char *throttle_cause(const Gpu *gpu)
{
    uint64_t bits = gpu_throttle_bits(gpu);
    if (bits & (THROTTLE_SOFTWARE_THERMAL | THROTTLE_HARDWARE_THERMAL))
        return "heat";
    if (bits & THROTTLE_POWER_BRAKE)
        return "the power supply's brake";
    if (bits & THROTTLE_HARDWARE)
        return "a hardware slowdown";
    return bits & THROTTLE_POWER_CAP ? "its power cap" : NULL;
}

static void check_throttling(Snapshot *snapshot, const Gpu *gpu)
{
    uint64_t bits = gpu_throttle_bits(gpu);
    double clock = value_or_nan(gpu->sm_clock_mhz);
    double highest = value_or_nan(gpu->sm_clock_max_mhz);
    bool capped_hard = (bits & THROTTLE_POWER_CAP) && clock < POWER_CAPPED_CLOCK * highest &&
                       !(value_or_nan(gpu->util_percent) < BUSY_PERCENT);
    bool idle = (bits & THROTTLE_IDLE) || value_or_nan(gpu->util_percent) == 0;
    if (idle || !((bits & THROTTLE_TROUBLE) || capped_hard))
        return;

    char clocks[48] = "";
    char heat[24] = "";
    if (clock >= 0 && highest > 0)
        text_format(clocks, sizeof clocks, " to %.0f of %.0f MHz", clock, highest);
    if (value_known(gpu->temperature_celsius))
        text_format(heat, sizeof heat, ", at %.0f°C", gpu->temperature_celsius.number);
    finding_add(snapshot, FINDING_THROTTLED, gpu, NULL,
                snapshot_printf(snapshot, "GPU %d is slowed by %s%s%s", value_int(gpu->index),
                                throttle_cause(gpu), clocks, heat));
}

static void check_link(Analyst *analyst, Snapshot *snapshot, const Gpu *gpu)
{
    /* An idle link gives up speed, and on some boards lanes, to save power. */
    double generation = value_or_nan(gpu->pcie_generation);
    double width = value_or_nan(gpu->pcie_width);
    double best_generation = value_or_nan(gpu->pcie_generation_max);
    double best_width = value_or_nan(gpu->pcie_width_max);
    bool reduced = generation * width > 0 && generation * width < best_generation * best_width;
    if (reduced && value_or_nan(gpu->util_percent) >= BUSY_PERCENT &&
        !value_true(gpu->unified_memory) &&
        analyst_persists(analyst, FINDING_PCIE_DEGRADED, gpu, NULL, LINK_SECONDS))
        finding_add(snapshot, FINDING_PCIE_DEGRADED, gpu, NULL,
                    snapshot_printf(snapshot,
                                    "GPU %d is busy on a PCIe gen %.0f x%.0f link, though it can "
                                    "do gen %.0f x%.0f",
                                    value_int(gpu->index), generation, width, best_generation,
                                    best_width));
}

static void check_room(Snapshot *snapshot, const Gpu *gpu, const MigInstance *mig)
{
    double used = value_or_nan(mig ? mig->memory_used_bytes : gpu->memory_used_bytes);
    double left = value_or_nan(mig ? mig->memory_free_bytes : gpu->memory_free_bytes);
    if (!(used > 0 && used >= NEARLY_FULL * (used + left)))
        return;
    char instance[32] = "";
    if (mig)
        text_format(instance, sizeof instance, ", MIG %d,", value_int(mig->index));
    finding_add(snapshot, FINDING_MEMORY_NEARLY_FULL, gpu, NULL,
                snapshot_printf(snapshot, "GPU %d%s is nearly full: %s used and %s free",
                                value_int(gpu->index), instance, format_bytes_in_words(used).text,
                                format_bytes_in_words(left).text));
}

static void check_unattributed(Analyst *analyst, Snapshot *snapshot, const Gpu *gpu)
{
    double bytes = value_or_nan(gpu->memory_unattributed_bytes);
    double least =
        UNATTRIBUTED_LEAST + (value_known(gpu->memory_reserved_bytes) ? 0 : RESERVED_AT_MOST);
    if (bytes >= least &&
        analyst_persists(analyst, FINDING_UNATTRIBUTED_MEMORY, gpu, NULL, UNATTRIBUTED_SECONDS))
        finding_add(snapshot, FINDING_UNATTRIBUTED_MEMORY, gpu, NULL,
                    snapshot_printf(snapshot,
                                    "GPU %d has %s in use that no listed process explains; %s",
                                    value_int(gpu->index), format_bytes_in_words(bytes).text,
                                    value_known(snapshot->host.pid_notice)
                                        ? "a process outside this container may hold it"
                                        : "'warptop ps --all' shows who may hold it"));
}

void rules_check_gpu(Analyst *analyst, Snapshot *snapshot, const Gpu *gpu)
{
    check_state(analyst, snapshot, gpu);
    check_errors(snapshot, gpu);
    check_throttling(snapshot, gpu);
    check_link(analyst, snapshot, gpu);
    check_unattributed(analyst, snapshot, gpu);
    check_room(snapshot, gpu, NULL);
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_number(mig->gpu, gpu->index))
            check_room(snapshot, gpu, mig);
}
