/* Checks of the GPUs themselves. Their health is what the findings say. */
#include "base/buffer.h"
#include "doctor/diagnosis.h"
#include "model/findings/kinds.h"

static void check_usability(Diagnosis *diagnosis, const Snapshot *snapshot, const Gpu *gpu)
{
    int index = value_int(gpu->index);
    bool has_instance = false;
    ARRAY_EACH (mig, snapshot->migs)
        has_instance |= value_same_number(mig->gpu, gpu->index);

    if (value_int(gpu->state) == GPU_DENIED)
        diagnosis_add(diagnosis, "gpus", VERDICT_NOTE, "Ask your scheduler or administrator for it",
                      "GPU %d is not yours to use", index);
    else if (value_int(gpu->compute_mode) == COMPUTE_PROHIBITED)
        diagnosis_add(diagnosis, "gpus", VERDICT_WARNING,
                      "An administrator can allow it with 'nvidia-smi -c DEFAULT'",
                      "GPU %d's compute mode is 'prohibited'", index);
    else if (value_true(gpu->mig_enabled) && !has_instance)
        diagnosis_add(diagnosis, "gpus", VERDICT_WARNING,
                      "An administrator can create some with 'nvidia-smi mig -cgi'",
                      "GPU %d is in MIG mode, and has no instance that you can see", index);
}

static void check_finding(Diagnosis *diagnosis, const Snapshot *snapshot, const Finding *finding)
{
    const Gpu *gpu = snapshot_gpu(snapshot, finding->gpu);
    if (!gpu)
        return;
    int severity = value_int(finding->severity);
    Verdict verdict = severity == SEVERITY_CRITICAL ? diagnosis_at_worst(diagnosis, gpu_vendor(gpu))
                      : severity == SEVERITY_NOTICE ? VERDICT_NOTE
                                                    : VERDICT_WARNING;
    FindingKind kind = (FindingKind)value_int(finding->kind);
    bool limits_use =
        kind_facts(kind)->topic == ABOUT_HARDWARE || kind == FINDING_UNATTRIBUTED_MEMORY;
    if (limits_use)
        diagnosis_add(diagnosis, "gpus", verdict, finding->cure.text, "%s", finding->message.text);
}

static void check_persistence(Diagnosis *diagnosis, const Snapshot *snapshot)
{
    Buffer off = {0};
    bool any_on = false;
    ARRAY_EACH (gpu, snapshot->gpus) {
        any_on |= value_true(gpu->persistence_mode);
        if (value_or_nan(gpu->persistence_mode) == 0)
            buffer_printf(&off, "%s%d", off.length ? ", " : "", value_int(gpu->index));
    }

    /* Off is the driver's default, and usual on desktops. A mix is somebody's oversight. */
    if (off.length)
        diagnosis_add(diagnosis, "persistence", any_on ? VERDICT_WARNING : VERDICT_NOTE,
                      "Run 'sudo systemctl enable --now nvidia-persistenced'",
                      "persistence mode is off for GPU %s, so programs may take seconds to start",
                      off.data);
    else if (any_on)
        diagnosis_add(diagnosis, "persistence", VERDICT_OK, NULL, "persistence mode is on");
    buffer_free(&off);
}

static void check_count(Diagnosis *diagnosis, const Snapshot *snapshot, Vendor vendor)
{
    size_t count = 0;
    size_t answering = 0;
    size_t asleep = 0;
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (gpu_vendor(gpu) != vendor)
            continue;
        count++;
        answering += value_int(gpu->state) == GPU_OK;
        asleep += value_int(gpu->state) == GPU_ASLEEP;
    }
    char whose[16] = "";
    if (count < snapshot->gpus.count || vendor != diagnosis->main_vendor)
        text_format(whose, sizeof whose, "%s ", vendor_words(vendor)->title);
    bool any_works = answering || asleep;
    if (asleep && asleep == count)
        diagnosis_add(diagnosis, "gpus", VERDICT_OK, NULL,
                      "%s%sasleep to save power; any program that uses it wakes it", whose,
                      whose[0] ? "GPU " : "");
    else if (count)
        diagnosis_add(diagnosis, "gpus",
                      any_works ? VERDICT_OK : diagnosis_at_worst(diagnosis, vendor),
                      any_works ? NULL : "See the lines that follow",
                      "%zu of %zu %sGPU%s can be read%s", answering + asleep, count, whose,
                      text_plural(count), asleep ? ", though some sleep" : "");
}

void diagnose_gpus(Diagnosis *diagnosis, const Snapshot *snapshot)
{
    for (Vendor vendor = 0; vendor < VENDOR_COUNT; vendor++)
        check_count(diagnosis, snapshot, vendor);
    ARRAY_EACH (gpu, snapshot->gpus)
        check_usability(diagnosis, snapshot, gpu);
    ARRAY_EACH (finding, snapshot->findings)
        check_finding(diagnosis, snapshot, finding);
    check_persistence(diagnosis, snapshot);
}
