/* The rule about GPUs that a scheduler gave to a job which does not use them. */
#include "model/findings/rules.h"

/* In seconds. Jobs stage data, import and compile before they touch a GPU. */
#define NOTICE_AFTER 60.0
#define WARNING_AFTER 1800.0

/* What the jobs do with their GPUs in one snapshot. */
typedef struct {
    Index in_use; /* GPUs and MIG instances that some process works on, or fills */
    Index working_jobs;
} Uses;

static Key device_key(Value gpu, Value mig_uuid)
{
    return (Key){{value_int(gpu), key_value(mig_uuid)}};
}

/* One that holds much memory and does nothing is an idle holder, which says more. Under MIG no
 * reading shows whether a process works. */
static void find_uses(const Snapshot *snapshot, Uses *uses)
{
    ARRAY_EACH (process, snapshot->processes) {
        bool works = value_or_nan(process->sm_percent) > 0;
        if (works)
            index_add(&uses->working_jobs, KEY(process_job_key(process)), 0);
        if (process_uses_gpu(process) &&
            (works || value_known(process->mig_uuid) ||
             !(value_or_nan(process->gpu_memory_bytes) < IDLE_HOLDER_LEAST_BYTES) ||
             value_or_nan(process->encoder_percent) > 0 ||
             value_or_nan(process->decoder_percent) > 0))
            index_add(&uses->in_use, device_key(process->gpu, process->mig_uuid), 0);
    }
}

static bool is_unused(const Snapshot *snapshot, const Allocation *allocation, const Gpu *gpu,
                      const Uses *uses)
{
    const MigInstance *mig = snapshot_mig(snapshot, allocation->mig_uuid);
    bool is_at_rest = mig ? value_int(mig->processes_state) == LIST_OK
                          : value_or_nan(gpu->util_percent) == 0 && gpu_accounts_for_all(gpu);
    return is_at_rest && value_true(allocation->certain) &&
           !index_has(&uses->in_use, device_key(allocation->gpu, allocation->mig_uuid));
}

static void check(Detector *detector, Snapshot *snapshot, const Allocation *allocation,
                  const Gpu *gpu, const Uses *uses)
{
    Process job = allocation_as_process(allocation);
    Key subject = {{FINDING_ALLOCATED_IDLE, key_value(job.job_id), value_int(gpu->index),
                    key_value(allocation->mig_uuid)}};
    const Condition *condition = detector_condition_of(detector, subject, gpu);
    double seconds = condition ? detector->now - condition->since : 0;
    double age = snapshot->time - value_or_nan(allocation->start_time);
    if (seconds < detector_wait_seconds(detector, NOTICE_AFTER) ||
        (age < NOTICE_AFTER && seconds < NOTICE_AFTER))
        return;

    bool works_elsewhere = index_has(&uses->working_jobs, KEY(process_job_key(&job)));
    char part[256];
    text_format(part, sizeof part, "%s %s", job.job_id.text,
                value_text_or(allocation->mig_uuid, ""));
    Report found = {FINDING_ALLOCATED_IDLE, gpu, .job_id = job.job_id, .part = part,
                    .seconds = seconds};
    if (seconds < (works_elsewhere ? LONG_PAUSE_SECONDS : WARNING_AFTER))
        found.at_most = SEVERITY_NOTICE;
    if (works_elsewhere)
        found.cure = "Request only the GPUs that it uses, or check that each rank chooses its own";
    detector_report(detector, snapshot, found,
                    "%s (%s) was given %sGPU %d, and has not used it for %s%s", job.job_id.text,
                    value_text_or(job.user, "?"),
                    value_known(allocation->mig_uuid) ? "an instance of " : "",
                    value_int(gpu->index), format_elapsed_in_words(seconds).text,
                    works_elsewhere ? ", while it works on another" : "");
}

void rules_check_allocations(Detector *detector, Snapshot *snapshot)
{
    if (!snapshot->allocations.count)
        return;
    Uses uses = {0};
    find_uses(snapshot, &uses);
    ARRAY_EACH (allocation, snapshot->allocations) {
        const Gpu *gpu = snapshot_gpu(snapshot, allocation->gpu);
        if (gpu && value_known(allocation->job_id) && is_unused(snapshot, allocation, gpu, &uses))
            check(detector, snapshot, allocation, gpu, &uses);
    }
    index_free(&uses.in_use);
    index_free(&uses.working_jobs);
}
