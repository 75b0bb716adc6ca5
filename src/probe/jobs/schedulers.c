#include "probe/jobs/schedulers.h"

#include "base/text.h"
#include "base/utf8.h"
#include "model/commands/secrets.h"

enum {
    MOST_COMPONENTS = 128 /* of a heterogeneous job, in Slurm */
};

static const struct {
    const char *name;
    const char *id, *array_index, *job_name, *account; /* variables */
} schedulers[] = {
    {"slurm", "SLURM_JOB_ID", NULL, "SLURM_JOB_NAME", "SLURM_JOB_ACCOUNT"},
    {"pbs", "PBS_JOBID", NULL, "PBS_JOBNAME", "PBS_ACCOUNT"},
    {"lsf", "LSB_JOBID", "LSB_JOBINDEX", "LSB_JOBNAME", "LSB_PROJECT_NAME"},
};

bool schedulers_is_batch_script(const JobSubject *subject)
{
    const char *step = subject->evidence->cgroup.step;
    const char *kind = job_subject_variable(subject, "ENVIRONMENT");
    int number;
    if (*step)
        return !parse_index(span_of(step), &number);
    return !job_subject_variable(subject, "SLURM_STEP_ID") && kind && text_equal(kind, "BATCH");
}

/* A task of an array, or a part of a heterogeneous job, has an id that squeue never prints. */
static void name_as_squeue_does(const JobSubject *subject, ScheduledJob *job)
{
    const Cgroup *cgroup = &subject->evidence->cgroup;
    const char *step = job_subject_variable(subject, "SLURM_STEP_ID");
    if (!step)
        step = !*cgroup->step && schedulers_is_batch_script(subject) ? "batch" : cgroup->step;
    text_copy(job->step, sizeof job->step, step);

    const char *array = job_subject_variable(subject, "SLURM_ARRAY_JOB_ID");
    const char *task = job_subject_variable(subject, "SLURM_ARRAY_TASK_ID");
    if (array && task)
        text_format(job->printed, sizeof job->printed, "%s_%s", array, task);

    const char *first = job_subject_variable(subject, "SLURM_JOB_ID_HET_GROUP_0");
    for (int group = 0; first && group < MOST_COMPONENTS; group++) {
        char variable[48];
        text_format(variable, sizeof variable, "SLURM_JOB_ID_HET_GROUP_%d", group);
        const char *component = job_subject_variable(subject, variable);
        if (!component)
            break;
        if (text_equal(component, cgroup->scheduler ? cgroup->job : job->id))
            text_format(job->printed, sizeof job->printed, "%s+%d", first, group);
    }
}

/* Names are shown where commands are not, and LSF names a job after its whole command or script if
 * it is given no other. */
static void copy_name(ScheduledJob *job, const char *name)
{
    if (!name || (text_equal(job->scheduler, "lsf") && strpbrk(name, " \t;")))
        return;
    Buffer masked = {0};
    secrets_mask_command(&masked, name);
    utf8_clean(job->name, sizeof job->name, buffer_text(&masked), masked.length);
    buffer_free(&masked);
}

static ScheduledJob find_own_job(const JobSubject *subject)
{
    const Cgroup *cgroup = &subject->evidence->cgroup;
    ScheduledJob job = {0};
    TABLE_EACH (row, schedulers) {
        const char *id = job_subject_variable(subject, row->id);
        job.is_from_cgroup = !id;
        if (!id && cgroup->scheduler && text_equal(cgroup->scheduler, row->name))
            id = cgroup->job;
        if (!id)
            continue;

        job.scheduler = row->name;
        int index = value_int(job_subject_number(subject, row->array_index));
        if (index > 0)
            text_format(job.id, sizeof job.id, "%s[%d]", id, index);
        else
            text_copy(job.id, sizeof job.id, id);
        text_copy(job.printed, sizeof job.printed, job.id);
        copy_name(&job, job_subject_variable(subject, row->job_name));
        const char *account = job_subject_variable(subject, row->account);
        if (account)
            utf8_clean(job.account, sizeof job.account, account, strlen(account));
        if (text_equal(row->name, "slurm"))
            name_as_squeue_does(subject, &job);
        break;
    }
    return job;
}

void schedulers_name_job(const JobSubject *subject, Attribution *attribution)
{
    /* A process whose environment was cleared, or wiped by its title, is still in its parent's job.
     * The parent's environment says more of that than a cgroup does. */
    ScheduledJob job = find_own_job(subject);
    const ScheduledJob *inherited = subject->parent ? &subject->parent->scheduled : NULL;
    if (job.is_from_cgroup && inherited && inherited->scheduler &&
        (!job.scheduler || !inherited->is_from_cgroup))
        job = *inherited;
    attribution->scheduled = job;
    if (!job.scheduler)
        return;

    text_format(attribution->job_id, sizeof attribution->job_id, "%s:%s", job.scheduler, job.id);
    text_copy(attribution->cluster_job_id, sizeof attribution->cluster_job_id, attribution->job_id);
    if (!attribution->launcher)
        attribution->launcher = job.scheduler;
    if (!attribution->step[0])
        text_copy(attribution->step, sizeof attribution->step, subject->evidence->cgroup.step);
}
