#include "model/past/leavers.h"

#include "model/jobs/jobs.h"

enum {
    MOST_LEAVERS = 128
};

static uint64_t sum_of_rows(const Snapshot *snapshot)
{
    uint64_t sum = 0;
    ARRAY_EACH (process, snapshot->processes) {
        uint64_t row = (uint64_t)value_int(process->pid) << 16 ^ (uint64_t)value_int(process->gpu);
        sum += row * row * row + (uint64_t)MAX(value_or_nan(process->start_ticks), 0);
    }
    return sum;
}

static void keep(Leavers *leavers, const Process *process, double at)
{
    ProcessList *rows = &leavers->last_seen.processes;
    if (rows->count == MOST_LEAVERS || !ARRAY_ADD(leavers->times, at))
        return;
    if (ARRAY_ADD(*rows, *process))
        snapshot_adopt_texts(&leavers->last_seen, &process_scope, &rows->items[rows->count - 1]);
    leavers->times.count = rows->count;
}

/* A process that is missing from a list which could not be read may well be there. */
static bool has_left(const Snapshot *snapshot, const Index *present, const Process *process)
{
    const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
    return process_uses_gpu(process) && !index_has(present, KEY(process_row_key(process))) && gpu &&
           !gpu_hides_processes(snapshot, gpu);
}

/* The driver lists a process until its context is gone, by when its pid resolves no longer. */
static bool is_remnant(const Leavers *leavers, const Process *process)
{
    ARRAY_EACH (left, leavers->last_seen.processes)
        if (!value_true(process->resolved) && value_same_number(left->pid, process->pid) &&
            value_same_number(left->gpu, process->gpu))
            return true;
    return false;
}

bool leavers_update(Leavers *leavers, const KeptMoment *before, const Snapshot *snapshot, double at)
{
    uint64_t sum = sum_of_rows(snapshot);
    size_t count = leavers->times.count;
    if (sum == leavers->present_sum &&
        !(count && at - leavers->times.items[count - 1] > LEAVERS_SECONDS))
        return false;

    Index present = {0};
    INDEX_ARRAY(&present, process, snapshot->processes, KEY(process_row_key(process)));
    Leavers fresh = {.last_seen.groups = snapshot->groups, .present_sum = sum};
    Snapshot earlier = {0};
    if (before)
        moment_recall(before, &earlier);
    ARRAY_EACH (process, earlier.processes)
        if (before && has_left(snapshot, &present, process) && !is_remnant(leavers, process))
            keep(&fresh, process, before->at);
    bool any_left = fresh.times.count;

    for (size_t i = 0; i < count; i++) {
        const Process *process = &leavers->last_seen.processes.items[i];
        if (at - leavers->times.items[i] <= LEAVERS_SECONDS &&
            !index_has(&present, KEY(process_row_key(process))))
            keep(&fresh, process, leavers->times.items[i]);
    }
    jobs_derive(&fresh.last_seen);
    leavers_free(leavers);
    *leavers = fresh;
    snapshot_free(&earlier);
    index_free(&present);
    return any_left;
}

void leavers_free(Leavers *leavers)
{
    snapshot_free(&leavers->last_seen);
    ARRAY_FREE(leavers->times);
    leavers->present_sum = 0;
}
