/* Rules about a driver or a GPU that has failed. */
#include "base/format.h"
#include "model/findings/rules.h"
#include "model/findings/xids.h"

void rules_check_host(Detector *detector, Snapshot *snapshot)
{
    const char *cure = vendor_words(snapshot_main_vendor(snapshot))->hang_cure;
    if (value_int(snapshot->host.state) == HOST_STALE)
        detector_report(detector, snapshot, (Report){FINDING_DRIVER_HUNG, .cure = cure},
                        "readings are stale: %s", value_text_or(snapshot->host.error, "no answer"));
}

static void check_state(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    int index = value_int(gpu->index);
    if (value_int(gpu->state) == GPU_LOST)
        detector_report(detector, snapshot,
                        (Report){FINDING_GPU_LOST, gpu, .cure = gpu_words(gpu)->loss_cure},
                        "GPU %d is lost: the driver cannot reach it", index);
    if (value_int(gpu->state) != GPU_STALE)
        return;

    const Condition *condition = detector_condition(detector, FINDING_DRIVER_HUNG, gpu, NULL);
    double silent = condition ? detector->now - condition->since : 0;
    if (value_int(snapshot->host.state) == HOST_OK)
        detector_report(detector, snapshot,
                        (Report){FINDING_DRIVER_HUNG, gpu, .seconds = silent,
                                 .cure = gpu_words(gpu)->hang_cure},
                        "GPU %d is not answering: a driver call is overdue%s%s", index,
                        silent >= 1 ? " by " : "",
                        silent >= 1 ? format_elapsed_in_words(silent).text : "");
}

static void check_repair(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    int fault = value_int(gpu->reported_fault);
    int action = value_int(gpu->recovery_action);

    /* The first that holds is reported, so the most drastic cure comes first. */
    const struct {
        bool holds;
        const char *need, *cure;
    } signs[] = {
        {value_true(gpu->row_remap_failed), "replacing: a bad memory row could not be remapped",
         CURE_REPLACE},
        {value_true(gpu->memory_unrepairable), "replacing: it has memory that cannot be repaired",
         CURE_REPLACE},
        {value_true(gpu->sram_threshold_exceeded),
         "replacing: its SRAM has had too many uncorrected errors", CURE_REPLACE},
        {fault == FAULT_POWER_CABLES, "repair: the driver says that it lacks external power",
         "Turn the machine off, and check the GPU's power cables"},
        {action == RECOVERY_REBOOT || action == RECOVERY_SYSTEM_REBOOT,
         "a reboot: the driver says that nothing less will recover it", CURE_REBOOT},
        {action == RECOVERY_BUS_RESET, "a reset of its PCIe bus, the driver says", CURE_REBOOT},
        {fault == FAULT_RESET_REQUIRED,
         "a reset: the driver refuses readings until it has had one"},
        {action == RECOVERY_RESET || action == RECOVERY_DRAIN_AND_RESET,
         "a reset: the driver asks for one"},
        {value_true(gpu->row_remap_pending), "a reset: a bad memory row waits to be remapped"},
        {value_true(gpu->page_retirement_pending),
         "a reset: a bad memory page waits to be retired"},
        {value_true(gpu->repair_pending),
         "a reset: a bad memory channel or group of SMs waits to be replaced"},
        {action == RECOVERY_DRAIN_PEER_TRAFFIC,
         "its traffic with other GPUs stopped, the driver says",
         "End the jobs that use it with other GPUs, then see what the driver asks for next"},
        {action == RECOVERY_IMEX_DOMAIN, "its IMEX domain recovered, the driver says",
         "End the jobs that share memory across the domain, and restart nvidia-imex on its nodes"},
        {action == RECOVERY_OTHER, "recovery, of a kind that warptop does not know",
         "Follow the GPU Recovery Action that NVIDIA's 'nvidia-smi -q' shows"},
        {fault == FAULT_CORRUPT_INFOROM,
         "repair: its infoROM, which records its memory errors, is corrupt",
         "Reboot. If it stays corrupt, ask its vendor to test or replace it"},
    };
    TABLE_EACH (sign, signs) {
        if (!sign->holds)
            continue;
        const char *cure = sign->cure ? sign->cure : gpu_words(gpu)->reset_cure;
        detector_report(detector, snapshot, (Report){FINDING_NEEDS_REPAIR, gpu, .cure = cure},
                        "GPU %d needs %s", value_int(gpu->index), sign->need);
        return;
    }
}

static void check_ecc(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    bool is_in_memory = value_or_nan(gpu->ecc_uncorrected_count) > 0;
    double count =
        value_or_nan(is_in_memory ? gpu->ecc_uncorrected_count : gpu->ras_uncorrected_count);
    if (count > 0)
        detector_report(detector, snapshot, (Report){FINDING_ECC, gpu},
                        "GPU %d has had %.0f uncorrected %serror%s%s since the driver loaded",
                        value_int(gpu->index), count, is_in_memory ? "memory " : "",
                        count == 1 ? "" : "s", is_in_memory ? "" : " outside its memory");
}

static void check_xid(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    /* An older warptop's snapshots have only the last Xid. */
    bool has_gravest = value_known(gpu->xid_gravest_time);
    Value code = has_gravest ? gpu->xid_gravest_code : gpu->xid_last_code;
    Value time = has_gravest ? gpu->xid_gravest_time : gpu->xid_last_time;
    if (!xid_still_counts(gpu, code, time, snapshot->time))
        return;

    const XidFacts *xid = xid_facts(value_int(code));
    double age = MAX(snapshot->time - time.number, 0);
    Formatted number = value_known(code) ? format_fixed(code.number, 0) : (Formatted){"unknown"};
    char total[48] = "";
    if (value_or_nan(gpu->xid_count) > 1)
        text_format(total, sizeof total, " (%.0f Xids in all)", gpu->xid_count.number);
    Report report = {FINDING_XID,         gpu,
                     .part = number.text, .at_most = xid->severity,
                     .cure = xid->cure,   .seconds = age};
    detector_report(detector, snapshot, report, "GPU %d reported Xid %s %s ago%s%s%s",
                    value_int(gpu->index), number.text, format_elapsed_in_words(age).text,
                    xid->meaning ? ": " : "", xid->meaning ? xid->meaning : "", total);
}

void rules_check_faults(Detector *detector, Snapshot *snapshot, const Gpu *gpu)
{
    check_state(detector, snapshot, gpu);
    check_repair(detector, snapshot, gpu);
    check_ecc(detector, snapshot, gpu);
    check_xid(detector, snapshot, gpu);
}
