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

static void check_finding(Diagnosis *diagnosis, const Finding *finding)
{
    int severity = value_int(finding->severity);
    Verdict verdict = severity == SEVERITY_CRITICAL ? VERDICT_PROBLEM
                      : severity == SEVERITY_NOTICE ? VERDICT_NOTE
                                                    : VERDICT_WARNING;
    FindingKind kind = (FindingKind)value_int(finding->kind);
    bool limits_use =
        kind_facts(kind)->topic == ABOUT_HARDWARE || kind == FINDING_UNATTRIBUTED_MEMORY;
    if (limits_use && value_known(finding->gpu))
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

void diagnose_gpus(Diagnosis *diagnosis, const Snapshot *snapshot)
{
    size_t answering = 0;
    size_t asleep = 0;
    ARRAY_EACH (gpu, snapshot->gpus) {
        answering += value_int(gpu->state) == GPU_OK;
        asleep += value_int(gpu->state) == GPU_ASLEEP;
    }
    if (asleep && asleep == snapshot->gpus.count)
        diagnosis_add(diagnosis, "gpus", VERDICT_OK, NULL,
                      "asleep to save power; any program that uses it wakes it");
    else if (asleep)
        diagnosis_add(diagnosis, "gpus", VERDICT_OK, NULL,
                      "%zu of %zu GPUs can be read, and %zu %s to save power", answering,
                      snapshot->gpus.count, asleep, asleep == 1 ? "sleeps" : "sleep");
    else if (snapshot->gpus.count)
        diagnosis_add(diagnosis, "gpus", answering ? VERDICT_OK : VERDICT_PROBLEM,
                      answering ? NULL : "See the lines that follow",
                      "%zu of %zu GPU%s can be read", answering, snapshot->gpus.count,
                      text_plural(snapshot->gpus.count));

    ARRAY_EACH (gpu, snapshot->gpus)
        check_usability(diagnosis, snapshot, gpu);
    ARRAY_EACH (finding, snapshot->findings)
        check_finding(diagnosis, finding);
    check_persistence(diagnosis, snapshot);
}
