#include "model/jobs.h"

/* Samples of one GPU come from slightly different windows, so their sum can pass the whole. */
static void add_share(Value *sum, Value share)
{
    value_accumulate(sum, share);
    if (value_or_nan(*sum) > 100)
        sum->number = 100;
}

void totals_add(Totals *totals, const Process *process)
{
    if (!process_uses_gpu(process))
        return;
    value_accumulate(&totals->gpu_memory_bytes, process->gpu_memory_bytes);

    ARRAY_EACH (use, totals->gpus) {
        if (use->gpu == value_int(process->gpu)) {
            add_share(&use->sm_percent, process->sm_percent);
            return;
        }
    }
    ARRAY_ADD(totals->gpus, (GpuShare){value_int(process->gpu), process->sm_percent});
}

Value totals_sm_percent(const Totals *totals)
{
    Value sum = {0};
    int known = 0;
    ARRAY_EACH (use, totals->gpus) {
        value_accumulate(&sum, use->sm_percent);
        known += value_known(use->sm_percent);
    }
    return known ? value_number(sum.number / known) : sum;
}

void totals_free(Totals *totals)
{
    ARRAY_FREE(totals->gpus);
}

static bool same_or_both_unknown(Value a, Value b)
{
    return value_same_text(a, b) || (!value_known(a) && !value_known(b));
}

static bool job_includes(const Job *job, const Process *process)
{
    return process_uses_gpu(process) && value_same_text(job->id, process->job_id) &&
           same_or_both_unknown(job->user, process->user);
}

bool process_same_launch(const Process *a, const Process *b)
{
    return same_or_both_unknown(a->job_step, b->job_step);
}

static void keep_greater(Value *greatest, Value candidate)
{
    if (!value_known(*greatest) || value_or_nan(candidate) > greatest->number)
        *greatest = candidate;
}

static void sum_up(const Snapshot *snapshot, Job *job)
{
    Totals totals = {0};
    ARRAY_EACH (process, snapshot->processes) {
        if (!job_includes(job, process))
            continue;
        totals_add(&totals, process);
        keep_greater(&job->world_size, process->world_size);
        keep_greater(&job->run_seconds, process->run_seconds);
        if (!value_known(job->launcher) || value_known(process->rank))
            job->launcher = process->launcher;
    }
    job->gpu_count = value_number((double)totals.gpus.count);
    job->gpu_memory_bytes = totals.gpu_memory_bytes;
    job->sm_percent = totals_sm_percent(&totals);
    totals_free(&totals);
}

static int by_id(const void *a, const void *b)
{
    return strverscmp(((const Job *)a)->id.text, ((const Job *)b)->id.text);
}

static bool has_job(const Snapshot *snapshot, const Process *process)
{
    for (size_t i = snapshot->jobs.count; i-- > 0;) /* neighbours tend to share a job */
        if (job_includes(&snapshot->jobs.items[i], process))
            return true;
    return false;
}

void jobs_derive(Snapshot *snapshot)
{
    snapshot->jobs.count = 0;
    ARRAY_EACH (process, snapshot->processes)
        if (value_known(process->job_id) && process_uses_gpu(process) &&
            !has_job(snapshot, process))
            ARRAY_ADD(snapshot->jobs, (Job){.id = process->job_id, .user = process->user});
    ARRAY_SORT(snapshot->jobs, by_id);
    ARRAY_EACH (job, snapshot->jobs)
        sum_up(snapshot, job);
}

/* Equal where two processes fold into one member. */
static int compare_places(const Process *a, const Process *b)
{
    int order = strverscmp(value_text_or(a->job_step, ""), value_text_or(b->job_step, ""));
    if (!order)
        order = COMPARE((unsigned)value_int(a->rank), (unsigned)value_int(b->rank));
    if (!order)
        order = COMPARE(value_int(a->gpu), value_int(b->gpu));
    if (!order && !value_known(a->rank))
        order = COMPARE(value_int(a->pid), value_int(b->pid));
    return order;
}

static int by_place_then_age(const void *first, const void *second)
{
    const Process *a = ((const JobMember *)first)->lead;
    const Process *b = ((const JobMember *)second)->lead;
    int order = compare_places(a, b);
    if (!order)
        order = COMPARE(value_or_nan(a->start_ticks), value_or_nan(b->start_ticks));
    return order ? order : COMPARE(value_int(a->pid), value_int(b->pid));
}

void job_members(const Snapshot *snapshot, const Job *job, JobMembers *members)
{
    members->count = 0;
    ARRAY_EACH (process, snapshot->processes)
        if (job_includes(job, process))
            ARRAY_ADD(*members, (JobMember){process, process->gpu_memory_bytes, process->sm_percent,
                                            process_cpu_or_average(process), 1});
    ARRAY_SORT(*members, by_place_then_age);

    JobMember *head = NULL;
    ARRAY_EACH (member, *members) {
        if (!head || compare_places(head->lead, member->lead) != 0) {
            head = member;
            continue;
        }
        value_accumulate(&head->gpu_memory_bytes, member->gpu_memory_bytes);
        value_accumulate(&head->cpu_percent, member->cpu_percent);
        add_share(&head->sm_percent, member->sm_percent);
        head->process_count++;
        member->process_count = 0;
    }
    ARRAY_KEEP(member, *members, member->process_count > 0);
}
