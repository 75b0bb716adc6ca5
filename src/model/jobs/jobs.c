#include "model/jobs/jobs.h"
#include "model/snapshot/keys.h"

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

    /* They are kept in order, and mostly come in order, so the search is short. */
    GpuShare share = {value_int(process->gpu), process->sm_percent};
    size_t place = totals->gpus.count;
    while (place && totals->gpus.items[place - 1].gpu > share.gpu)
        place--;
    if (place && totals->gpus.items[place - 1].gpu == share.gpu)
        add_share(&totals->gpus.items[place - 1].sm_percent, share.sm_percent);
    else if (ARRAY_ADD(totals->gpus, share))
        for (size_t i = totals->gpus.count - 1; i > place; i--)
            SWAP(totals->gpus.items[i], totals->gpus.items[i - 1]);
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

static int compare_texts(Value a, Value b)
{
    const char *first = value_text_or(a, "");
    const char *second = value_text_or(b, "");
    return first == second || text_equal(first, second) ? 0 : strverscmp(first, second);
}

static Job job_of(const Process *process)
{
    return (Job){.id = process->job_id, .user = process->user, .host = process_job_host(process)};
}

/* Orders the parts of a JobKey as people would. */
static int compare_jobs(const Process *a, const Process *b)
{
    int order = compare_texts(a->job_id, b->job_id);
    if (!order)
        order = compare_texts(a->user, b->user);
    return order ? order : compare_texts(process_job_host(a), process_job_host(b));
}

static int compare_launches(const Process *a, const Process *b)
{
    int order = compare_jobs(a, b);
    if (!order)
        order = compare_texts(a->cluster_step, b->cluster_step);
    if (order || value_known(a->cluster_step))
        return order;
    order = compare_texts(a->host, b->host);
    return order ? order : compare_texts(a->job_step, b->job_step);
}

bool process_same_launch(const Process *a, const Process *b)
{
    return compare_launches(a, b) == 0;
}

bool process_is_in_job(const Process *process, const Job *job)
{
    return compare_texts(process->job_id, job->id) == 0 &&
           compare_texts(process->user, job->user) == 0 &&
           compare_texts(process_job_host(process), job->host) == 0;
}

/* The processes that have one key, as a list through their positions in the snapshot. */
typedef struct {
    const Process *first;
    size_t last;
} Group;

/* Ordering launches orders their jobs too. */
static int by_launch(const void *first, const void *second)
{
    return compare_launches(((const Group *)first)->first, ((const Group *)second)->first);
}

/* One member for each process of any job, in the order of their groups and then of the snapshot.
 * Only the groups are sorted, as comparing texts is slow. */
static void collect(const Snapshot *snapshot, JobKey (*key_of)(const Process *),
                    JobMembers *members)
{
    const Process *processes = snapshot->processes.items;
    ARRAY(Group) groups = {0};
    Index index = {0};
    size_t *next = calloc(snapshot->processes.count + 1, sizeof *next); /* 0 ends a list */
    for (size_t i = 0; next && i < snapshot->processes.count; i++) {
        if (!value_known(processes[i].job_id) || !process_uses_gpu(&processes[i]))
            continue;
        Key key = KEY(key_of(&processes[i]));
        size_t position = index_find(&index, key);
        if (position < groups.count) {
            next[groups.items[position].last] = i;
            groups.items[position].last = i;
        } else if (ARRAY_ADD(groups, (Group){&processes[i], i})) {
            index_add(&index, key, groups.count - 1);
        }
    }
    ARRAY_SORT(groups, by_launch);

    members->count = 0;
    ARRAY_EACH (group, groups) {
        size_t at = (size_t)(group->first - processes);
        do
            ARRAY_ADD(*members, (JobMember){&processes[at], processes[at].gpu_memory_bytes,
                                            processes[at].sm_percent,
                                            process_cpu_or_average(&processes[at]), 1});
        while ((at = next[at]));
    }
    free(next);
    ARRAY_FREE(groups);
    index_free(&index);
}

static void keep_greater(Value *greatest, Value candidate)
{
    if (!value_known(*greatest) || value_or_nan(candidate) > greatest->number)
        *greatest = candidate;
}

static Job sum_up(const JobMember *members, size_t count)
{
    Job job = job_of(members->lead);
    Totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        const Process *process = members[i].lead;
        totals_add(&totals, process);
        keep_greater(&job.world_size, process->world_size);
        keep_greater(&job.run_seconds, process->run_seconds);
        if (!value_known(job.launcher) || value_known(process->rank))
            job.launcher = process->launcher;
    }
    job.gpu_count = value_number((double)totals.gpus.count);
    job.gpu_memory_bytes = totals.gpu_memory_bytes;
    job.sm_percent = totals_sm_percent(&totals);
    totals_free(&totals);
    return job;
}

void jobs_derive(Snapshot *snapshot)
{
    JobMembers all = {0};
    collect(snapshot, process_job_key, &all);
    snapshot->jobs.count = 0;
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && compare_jobs(all.items[first].lead, all.items[end].lead) == 0)
            end++;
        ARRAY_ADD(snapshot->jobs, sum_up(all.items + first, end - first));
    }
    ARRAY_FREE(all);
}

/* Equal where two processes of one launch fold into one member. */
static int compare_places(const Process *a, const Process *b)
{
    int order = COMPARE((unsigned)value_int(a->rank), (unsigned)value_int(b->rank));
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

static void fold_launch(JobMember *members, size_t count)
{
    array_sort(members, count, sizeof *members, by_place_then_age);
    JobMember *head = NULL;
    for (JobMember *member = members; member < members + count; member++) {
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
}

void job_members(const Snapshot *snapshot, JobMembers *members)
{
    collect(snapshot, process_launch_key, members);
    for (size_t first = 0, count; first < members->count; first += count)
        fold_launch(members->items + first, count = members_in_launch(members, first));
    ARRAY_KEEP(member, *members, member->process_count > 0);
}

void members_keep_main_gpus(JobMembers *members)
{
    size_t count = 0;
    ARRAY_EACH (member, *members) {
        if (!value_known(member->lead->rank))
            continue;
        JobMember *last = count ? &members->items[count - 1] : NULL;
        if (!last || !value_same_number(last->lead->rank, member->lead->rank) ||
            !process_same_launch(last->lead, member->lead))
            members->items[count++] = *member;
        else if (!(value_or_nan(member->gpu_memory_bytes) < value_or_nan(last->gpu_memory_bytes)))
            *last = *member;
    }
    members->count = count;
}

size_t members_in_launch(const JobMembers *members, size_t first)
{
    size_t end = first + 1;
    while (end < members->count &&
           process_same_launch(members->items[first].lead, members->items[end].lead))
        end++;
    return end - first;
}

bool process_is_one_of_many(const Process *process)
{
    return value_known(process->rank) && !(value_or_nan(process->world_size) <= 1);
}

bool process_is_in_launch(const Process *process)
{
    return process_is_one_of_many(process) && value_known(process->job_id);
}
