#include "sampler/allocations.h"

#include "model/select/device.h"
#include "model/snapshot/product.h"
#include "model/snapshot/tables.h"
#include "os/clock.h"

#define LONGEST_SCAN_PERIOD 10.0 /* seconds */
#define SCAN_INTERVALS 10
#define SPARING_FACTOR 3 /* there they serve only a finding, which takes minutes */

static void run_scan(void *scan)
{
    grant_scan_run(scan);
}

void allocations_add_scan(Allocations *allocations, WorkerPool *pool, Tasks *tasks,
                          const Demand *demand)
{
    double now = clock_monotonic();
    bool is_first = allocations->scan_asked_at == 0;
    double period = demand->eager ? 0 : MIN(SCAN_INTERVALS * demand->interval, LONGEST_SCAN_PERIOD);
    period *= demand->sparing ? SPARING_FACTOR : 1;
    if (!(demand->groups & GROUP_ALLOCATIONS) || allocations->scan_pending ||
        (!is_first && now - allocations->scan_asked_at < period))
        return;
    if (is_first) {
        allocations->scanning = (WorkItem){run_scan, &allocations->scan};
        allocations->scan = (GrantScan){tasks->procfs->root, tasks->ticks_per_second};
        allocations->is_in_job = grant_read_own(&allocations->own, tasks->procfs);
    }
    allocations->scan.since_boot = clock_since_boot() + tasks->boot_clock_offset;
    allocations->scan_asked_at = now;
    allocations->scan_pending = true;
    pool_add(pool, &allocations->scanning, is_first || demand->eager);
}

static bool has_number(const Grant *grant, Value number)
{
    int bit = value_int(number);
    return bit >= 0 && bit < GRANT_MOST_NUMBERS && grant->numbers >> bit & 1;
}

/* sysfs shows AMD's GPUs even where a cgroup denies them. */
static bool is_denied_to_rocm(const Gpu *gpu)
{
    return gpu->rocm_index.status == VALUE_DENIED;
}

/* Schedulers number one vendor's GPUs, and none hands out a processor's own graphics. */
static bool is_numbered(const Snapshot *snapshot, const Gpu *gpu)
{
    return gpu_vendor(gpu) == snapshot_main_vendor(snapshot) && !gpu_is_integrated_graphics(gpu) &&
           !is_denied_to_rocm(gpu);
}

/* The number that a scheduler which goes by device files gives it. Render nodes start at 128, and
 * may have gaps, so there it is the file's place among the others. */
static Value file_number(const Snapshot *snapshot, const Gpu *gpu)
{
    if (gpu_vendor(gpu) == VENDOR_NVIDIA || !value_known(gpu->minor_number))
        return gpu->minor_number;
    int place = 0;
    ARRAY_EACH (other, snapshot->gpus)
        place += is_numbered(snapshot, other) &&
                 value_or_nan(other->minor_number) < gpu->minor_number.number;
    return value_number(place);
}

/* A job that runs on a GPU which is its own by only one of the two readings settles the matter. */
static void learn_numbering(Allocations *allocations, const Snapshot *snapshot)
{
    ARRAY_EACH (process, snapshot->processes) {
        const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
        if (allocations->numbering || !gpu || !is_numbered(snapshot, gpu))
            continue;
        Value minor = file_number(snapshot, gpu);
        if (!value_known(minor) || value_same_number(gpu->index, minor) ||
            !process_computes(process))
            continue;
        Grant whole = {0};
        ARRAY_EACH (grantee, allocations->grantees)
            if (text_equal(grantee->grant.job_id, value_text_or(process->job_id, "")))
                whole.numbers |= grantee->grant.are_minors ? 0 : grantee->grant.numbers;
        bool by_index = has_number(&whole, gpu->index);
        if (by_index != has_number(&whole, minor))
            allocations->numbering = by_index ? NUMBERING_BY_INDEX : NUMBERING_BY_MINOR;
    }
}

/* What the schedulers' numbers can be taken to mean here. */
typedef enum {
    VIEW_WHOLE,   /* the machine's GPUs, all of which are in the snapshot */
    VIEW_OWN_JOB, /* a cgroup shows only those of warptop's own job, numbered afresh */
    VIEW_UNCLEAR, /* some are hidden, or MIG instances have numbers too */
} View;

static View judge_view(const Allocations *allocations, const Snapshot *snapshot)
{
    size_t count = 0;
    double highest = 0;
    bool hides_some = false;
    ARRAY_EACH (gpu, snapshot->gpus) {
        hides_some |= is_denied_to_rocm(gpu);
        if (!is_numbered(snapshot, gpu))
            continue;
        if (value_true(gpu->mig_enabled))
            return VIEW_UNCLEAR;
        count++;
        double number = value_or_nan(file_number(snapshot, gpu));
        highest = number > highest ? number : highest;
    }
    if (allocations->is_in_job && (size_t)__builtin_popcountll(allocations->own.numbers) >= count)
        return VIEW_OWN_JOB;
    return !hides_some && highest < (double)count ? VIEW_WHOLE : VIEW_UNCLEAR;
}

/* One snapshot's rows in the making. */
typedef struct {
    const Allocations *allocations;
    Snapshot *snapshot;
    View view;
    Index rows;
} Listing;

static void add_row(Listing *listing, Allocation row, Device device, bool is_certain)
{
    row.gpu = device.gpu->index;
    row.gpu_uuid = device.gpu->uuid;
    row.mig_uuid = device.mig ? device.mig->uuid : (Value){0};
    row.certain = value_number(is_certain);
    if (index_add(&listing->rows, snapshot_tables[TABLE_ALLOCATIONS].key(&row), 0))
        ARRAY_ADD(listing->snapshot->allocations, row);
}

static void add_numbered(Listing *listing, const Grant *grant, Allocation row)
{
    Numbering numbering = grant->are_minors ? NUMBERING_BY_MINOR : listing->allocations->numbering;
    ARRAY_EACH (gpu, listing->snapshot->gpus) {
        if (!is_numbered(listing->snapshot, gpu))
            continue;
        Value minor = file_number(listing->snapshot, gpu);
        bool by_index = has_number(grant, gpu->index);
        bool by_minor = value_known(minor) ? has_number(grant, minor) : by_index;
        if (listing->view == VIEW_OWN_JOB && value_true(row.own))
            add_row(listing, row, (Device){gpu}, true);
        else if (listing->view == VIEW_WHOLE &&
                 (numbering == NUMBERING_BY_MINOR ? by_minor : by_index))
            add_row(listing, row, (Device){gpu}, numbering || by_minor);
    }
}

static void add_job(Listing *listing, const Grant *grant, const Process *member)
{
    const Allocations *allocations = listing->allocations;
    Allocation row = {
        .job_id = value_text(grant->job_id),
        .scheduler_job_id = value_text(grant->job.printed),
        .job_name = value_text_if_any(grant->job.name, VALUE_NONE),
        .account = value_text_if_any(grant->job.account, VALUE_NONE),
        .user = member->user,
        .uid = member->uid,
        .start_time = member->start_time,
        .own = value_number(allocations->is_in_job &&
                            text_equal(grant->job_id, allocations->own.job_id)),
    };
    if (grant->numbers)
        add_numbered(listing, grant, row);
    const char *list = grant->uuids;
    for (Span uuid; text_next_token(&list, ", ", &uuid);) {
        Device device = device_by_uuid(listing->snapshot, uuid);
        if (device.gpu)
            add_row(listing, row, device, true);
    }
}

void allocations_describe(Allocations *allocations, WorkerPool *pool, Tasks *tasks,
                          Snapshot *snapshot)
{
    if (allocations->scan_pending && !pool_is_busy(pool, &allocations->scanning)) {
        SWAP(allocations->grantees, allocations->scan.grantees);
        allocations->scan_pending = false;
    }
    if (!(snapshot->groups & GROUP_ALLOCATIONS) || !allocations->grantees.count)
        return;
    learn_numbering(allocations, snapshot);

    /* One living process speaks for all that have the same grant. */
    Listing listing = {allocations, snapshot, judge_view(allocations, snapshot)};
    Index told = {0};
    ARRAY_EACH (grantee, allocations->grantees) {
        const Grant *grant = &grantee->grant;
        Key key = {{key_text(grant->job_id), grant->numbers, key_text(grant->uuids)}};
        const Task *task = index_has(&told, key) ? NULL : tasks_get(tasks, grantee->pid);
        if (!task || task->stat.start_ticks != grantee->start_ticks || task->stat.state == 'Z')
            continue;
        Process member = {0};
        tasks_describe(tasks, task, (Value){0}, &member);
        add_job(&listing, grant, &member);
        index_add(&told, key, 0);
    }
    index_free(&told);
    index_free(&listing.rows);
}
