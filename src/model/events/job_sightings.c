#include "model/events/job_sightings.h"

#include "base/numbers.h"
#include "model/commands/command.h"
#include "model/commands/roles.h"
#include "model/jobs/job_name.h"
#include "model/jobs/jobs.h"
#include "model/summary/keep.h"

/* A process, or a job's stand-in for an allocation. */
typedef struct {
    Key key;
    const Process *process;
    Value gpu;
} Member;

typedef ARRAY(Member) Members;

static Key key_of(const Process *process)
{
    Key key =
        value_known(process->job_id) ? KEY(process_job_key(process)) : KEY(process_key(process));
    key.words[3] = value_known(process->job_id) ? 1 : 2; /* a finding's has 0 there */
    return key;
}

/* One that has just exited is listed once more, without all that tells which job it was in. */
static bool counts(const Process *process)
{
    return process_is_job(process) &&
           (value_true(process->resolved) || process->user.status != VALUE_STALE);
}

/* Processes come before allocations, and the oldest first. */
static int by_job(const void *first, const void *second)
{
    const Member *a = first;
    const Member *b = second;
    int order = memcmp(&a->key, &b->key, sizeof a->key);
    if (!order)
        order = COMPARE(process_uses_gpu(b->process), process_uses_gpu(a->process));
    if (!order)
        order = COMPARE(value_or_nan(a->process->start_time), value_or_nan(b->process->start_time));
    return order ? order : COMPARE(a->process, b->process);
}

static void name_job(JobFacts *job, const Process *lead)
{
    job->is_lone = !value_known(lead->job_id);
    if (job->is_lone)
        text_format(job->id, sizeof job->id, LONE_JOB_PREFIX "%d", value_int(lead->pid));
    KEEP_TEXT(job->id, lead->job_id);
    KEEP_TEXT(job->user, lead->user);
    KEEP_TEXT(job->account, lead->account);
    KEEP_TEXT(job->container, value_known(lead->pod_name) ? lead->pod_name : lead->container_name);
    Span title = process_job_title(lead);
    utf8_clean(job->name, sizeof job->name, title.start, title.length);
    job->witness = process_key(lead);
}

static void describe(Episode *episode, const Snapshot *snapshot, const Member *members,
                     size_t count)
{
    const Process *lead = members->process;
    *episode = (Episode){members->key, .is_job = true, .since = NAN, .gpu_row = members->gpu};
    KEEP_TEXT(episode->host, snapshot_host_of(snapshot, lead->host));
    name_job(&episode->job, lead);

    Totals totals = {0};
    Numbers rows = {0};
    Numbers indices = {0};
    bool spans_hosts = false;
    for (const Member *member = members; member < members + count; member++) {
        if (!(value_or_nan(member->process->start_time) >= episode->since) &&
            value_known(member->process->start_time))
            episode->since = member->process->start_time.number;
        totals_add(&totals, member->process);
        spans_hosts |= key_value(member->process->host) != key_value(lead->host);
        ARRAY_ADD(rows, value_int(member->gpu));
        ARRAY_ADD(indices, value_int(snapshot_own_gpu_index(snapshot, member->gpu)));
    }
    numbers_settle(&rows);
    numbers_settle(&indices);
    Buffer text = {0};
    if (!spans_hosts)
        numbers_write(&text, &indices);
    if (text.length < sizeof episode->job.gpus)
        text_copy(episode->job.gpus, sizeof episode->job.gpus, buffer_text(&text));
    episode->job.gpu_count = rows.count;
    episode->job.memory_bytes = totals.gpu_memory_bytes;
    episode->job.sm_percent = totals_sm_percent(&totals);
    buffer_free(&text);
    ARRAY_FREE(rows);
    ARRAY_FREE(indices);
    totals_free(&totals);
}

void job_sightings_find(Episodes *jobs, const Snapshot *snapshot)
{
    ProcessList stand_ins = {0};
    ARRAY_EACH (allocation, snapshot->allocations) {
        Process job = allocation_as_process(allocation);
        job.gpu = allocation->gpu;
        if (value_known(job.job_id))
            ARRAY_ADD(stand_ins, job);
    }
    Members members = {0};
    ARRAY_EACH (process, snapshot->processes)
        if (counts(process))
            ARRAY_ADD(members, (Member){key_of(process), process, process->gpu});
    ARRAY_EACH (job, stand_ins)
        ARRAY_ADD(members, (Member){key_of(job), job, job->gpu});
    ARRAY_SORT(members, by_job);

    for (size_t first = 0, end = 0; first < members.count; first = end) {
        while (end < members.count && key_equal(members.items[first].key, members.items[end].key))
            end++;
        Episode *job = ARRAY_PUSH(*jobs);
        if (job)
            describe(job, snapshot, members.items + first, end - first);
    }
    ARRAY_FREE(members);
    ARRAY_FREE(stand_ins);
}
