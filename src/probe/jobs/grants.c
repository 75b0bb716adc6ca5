#include "probe/jobs/grants.h"

#include "base/text.h"
#include "probe/jobs/schedulers.h"

static uint64_t numbers_in(const JobSubject *subject, const char *variable)
{
    uint64_t numbers = 0;
    const char *list = job_subject_variable(subject, variable);
    int first;
    int last;
    for (Span entry; list && text_next_token(&list, ",", &entry);) {
        if (!parse_range(entry, &first, &last) || last >= GRANT_MOST_NUMBERS)
            return 0;
        while (first <= last)
            numbers |= UINT64_C(1) << first++;
    }
    return numbers;
}

/* A step inherits SLURM_JOB_GPUS from the batch script, which may be on another host. */
static uint64_t slurm_numbers(const JobSubject *subject)
{
    bool may_be_elsewhere = value_or_nan(job_subject_number(subject, "SLURM_JOB_NUM_NODES")) > 1 &&
                            !schedulers_is_batch_script(subject);
    return numbers_in(subject, "SLURM_STEP_GPUS") |
           (may_be_elsewhere ? 0 : numbers_in(subject, "SLURM_JOB_GPUS"));
}

bool grant_read(Grant *grant, const JobEvidence *evidence)
{
    const JobSubject subject = {.evidence = evidence};
    Attribution attribution = {0};
    schedulers_name_job(&subject, &attribution);
    const char *scheduler = attribution.scheduled.scheduler;
    if (!scheduler)
        return false;

    *grant = (Grant){.job = attribution.scheduled, .are_minors = text_equal(scheduler, "lsf")};
    text_copy(grant->job_id, sizeof grant->job_id, attribution.job_id);
    if (text_equal(scheduler, "slurm"))
        grant->numbers = slurm_numbers(&subject);
    else if (grant->are_minors)
        grant->numbers = numbers_in(&subject, "CUDA_VISIBLE_DEVICES_ORIG");

    /* Indices there count only the GPUs that the job's cgroup lets it see, so they say nothing. */
    const char *visible = job_subject_variable(&subject, "CUDA_VISIBLE_DEVICES");
    if (visible && (strstr(visible, "MIG-") || (strstr(visible, "GPU-") && !grant->numbers))) {
        text_copy(grant->uuids, sizeof grant->uuids, visible);
        grant->numbers = 0;
    }
    return true;
}
