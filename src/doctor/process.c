/* The check of whether a process tree is really computing on a GPU. */
#include "base/format.h"
#include "doctor/diagnosis.h"
#include "model/snapshot/lookup.h"
#include "model/snapshot/product.h"
#include "model/summary/usage.h"
#include "probe/gpu/nvml/installation.h"

#include <signal.h>

#define AND_MOVES_WORK ", and that it moves its work to the GPU"

void tree_activity_add(TreeActivity *activity, const Snapshot *snapshot, int pid)
{
    Value memory = {0};
    Lookup lookup = {snapshot};
    Index root = {0};
    index_add(&root, KEY(pid), 0);
    activity->list_missing |= usage_unlisted_gpu(snapshot) != NULL;
    ARRAY_EACH (gpu, snapshot->gpus)
        activity->list_is_partial |= gpu_lists_in_part(gpu) && !gpu_is_integrated_graphics(gpu);
    if (snapshot->gpus.count)
        activity->vendor = snapshot_main_vendor(snapshot);
    ARRAY_EACH (process, snapshot->processes) {
        activity->unresolved_seen |= !value_true(process->resolved);
        if (!process_uses_gpu(process) || !lookup_descends_from(&lookup, process, &root))
            continue;
        if (!activity->on_gpu ||
            value_or_nan(process->sm_percent) > value_or_nan(activity->peak_sm_percent))
            activity->gpu = value_int(process->gpu);
        activity->on_gpu = true;
        value_accumulate(&memory, process->gpu_memory_bytes);
        usage_raise_peak(&activity->peak_sm_percent, process->sm_percent);
        const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
        usage_raise_peak(&activity->peak_gpu_percent, gpu ? gpu->util_percent : (Value){0});
    }
    usage_raise_peak(&activity->memory_bytes, memory);
    lookup_free(&lookup);
    index_free(&root);
}

static void check_absent(Diagnosis *diagnosis, const TreeActivity *activity, int pid)
{
    static const char *const cures[VENDOR_COUNT] = {
        [VENDOR_NVIDIA] = "Check that its framework is a CUDA build" AND_MOVES_WORK,
        [VENDOR_AMD] = "Check that its framework is a ROCm build" AND_MOVES_WORK,
        [VENDOR_INTEL] = "Check that its framework is built for Intel's GPUs" AND_MOVES_WORK,
    };
    if (!installation_has_process(pid)) {
        diagnosis_add(diagnosis, "process", VERDICT_PROBLEM,
                      "Check the pid, and that you are in the same container as it",
                      "there is no process %d here", pid);
    } else if (activity->unresolved_seen || activity->list_missing ||
               (activity->list_is_partial && kill(pid, 0) != 0)) {
        diagnosis_add(
            diagnosis, "process", VERDICT_WARNING,
            "'warptop ps' says what is hidden and how to see it",
            "cannot tell whether process %d uses a GPU: some GPU processes cannot be named", pid);
    } else {
        diagnosis->computing = value_number(false);
        diagnosis_add(diagnosis, "process", VERDICT_PROBLEM, cures[activity->vendor],
                      "process %d and its descendants are not using any GPU", pid);
    }
}

/* Returns false if the finding is about a GPU, which has a check of its own. */
static bool check_finding(Diagnosis *diagnosis, const Explanation *why, bool computes)
{
    int kind = value_int(why->findings.items->kind);
    bool has_stopped = kind == FINDING_HANG || kind == FINDING_RANK_MISSING;
    if (!finding_is_about_job(why->findings.items) && kind != FINDING_STRAGGLER)
        return false;
    diagnosis->computing = value_number(computes && !why->is_waiting);
    diagnosis_add(diagnosis, "process", has_stopped ? VERDICT_PROBLEM : VERDICT_WARNING,
                  diagnosis_text(diagnosis, buffer_text(&why->cure)), "%s",
                  buffer_text(&why->message));
    return true;
}

void diagnose_process(Diagnosis *diagnosis, const TreeActivity *activity, const Explanation *why,
                      int pid, double seconds)
{
    if (!activity->on_gpu) {
        check_absent(diagnosis, activity, pid);
        return;
    }
    Formatted memory = value_known(activity->memory_bytes)
                           ? format_bytes_in_words(activity->memory_bytes.number)
                           : (Formatted){"memory"};
    double sm = value_or_nan(activity->peak_sm_percent);
    if (why && why->outcome == OUTCOME_FINDING && check_finding(diagnosis, why, sm > 0))
        return;
    if (why && why->is_waiting && sm > 0) {
        diagnosis_add(diagnosis, "process",
                      why->outcome == OUTCOME_HEALTHY ? VERDICT_NOTE : VERDICT_WARNING,
                      "'warptop why' watches for longer", "%s", buffer_text(&why->message));
    } else if (sm > 0) {
        diagnosis->computing = value_number(true);
        diagnosis_add(diagnosis, "process", VERDICT_OK, NULL,
                      "process %d's tree is computing: up to %.0f%% SM on GPU %d, holding %s", pid,
                      sm, activity->gpu, memory.text);
    } else if (sm == 0 || value_or_nan(activity->peak_gpu_percent) == 0) {
        diagnosis->computing = value_number(false);
        diagnosis_add(
            diagnosis, "process", VERDICT_PROBLEM,
            "It may be loading data, waiting, or computing on the CPU. --window watches for longer",
            "process %d's tree holds %s on GPU %d but is not computing: idle for the %s watched",
            pid, memory.text, activity->gpu, format_elapsed_in_words(seconds).text);
    } else {
        diagnosis_add(
            diagnosis, "process", VERDICT_WARNING,
            "Watch its GPU's power and SM activity in the live view",
            "process %d's tree holds %s on GPU %d, but the driver does not say how busy it is", pid,
            memory.text, activity->gpu);
    }
}
