#include "model/summary/sampled.h"

#include "model/commands/roles.h"
#include "model/snapshot/lookup.h"
#include "model/summary/usage.h"

void sampled_choose(PidList *pids, const Snapshot *snapshot, int command)
{
    size_t before = pids->count;
    ARRAY_EACH (process, snapshot->processes)
        if (value_true(process->resolved) && process_is_job(process))
            ARRAY_ADD(*pids, value_int(process->pid));
    if (pids->count == before && command > 0)
        ARRAY_ADD(*pids, command);
}

static bool shows_work(const Stack *row)
{
    return sampled_has_place(row) && value_int(row->activity) != ACTIVITY_AWAITING_WORK;
}

static bool any_shows_work(const SampledProcess *process)
{
    ARRAY_EACH (row, process->rows)
        if (shows_work(*row))
            return true;
    return false;
}

Key sampled_key(const SampledProcess *process)
{
    return pid_key(process->usual->host, process->usual->pid);
}

static Key owner_key(const SampledProcess *process)
{
    return pid_key(process->usual->host, process->usual->owner_pid);
}

static SampledProcess *process_at(const SampledProcesses *processes, const Index *index, Key key)
{
    size_t position = index_find(index, key);
    return position < processes->count ? &processes->items[position] : NULL;
}

static void group_rows(SampledProcesses *processes, Index *index, const Snapshot *snapshot)
{
    ARRAY_EACH (row, snapshot->stacks) {
        Key key = pid_key(row->host, row->pid);
        if (!index_has(index, key) && ARRAY_ADD(*processes, (SampledProcess){.usual = row}))
            index_add(index, key, processes->count - 1);
        SampledProcess *process = process_at(processes, index, key);
        if (process && ARRAY_ADD(process->rows, row))
            process->has_users_code |= value_known(row->function);
    }
}

/* A row with a place comes before any without. */
static void find_usual(SampledProcess *process)
{
    ARRAY_EACH (row, process->rows) {
        double samples = value_or_nan((*row)->sample_count);
        int order = COMPARE(sampled_has_place(*row), sampled_has_place(process->usual));
        if (order > 0 || (!order && samples > process->usual_samples)) {
            process->usual = *row;
            process->usual_samples = samples;
        }
    }
}

/* Merging ranks' files renames their job, but not the job that a finding names. */
static bool names_job_of(const Snapshot *snapshot, const Finding *finding, const Process *process)
{
    if (value_same_text(finding->job_id, process->job_id))
        return true;
    ARRAY_EACH (other, snapshot->processes)
        if (value_same_text(finding->job_id, other->job_id))
            return false;
    return value_known(finding->job_id) && value_known(process->job_id);
}

static bool is_hung(const Snapshot *snapshot, const Process *process)
{
    ARRAY_EACH (finding, snapshot->findings)
        if (value_int(finding->kind) == FINDING_HANG &&
            (key_equal(finding_pid_key(snapshot, finding), pid_key(process->host, process->pid)) ||
             names_job_of(snapshot, finding, process)))
            return true;
    return false;
}

/* One on several GPUs is idle only if it is on them all. */
static void judge_gpu_use(SampledProcesses *processes, const Index *index, const Snapshot *snapshot)
{
    bool sees_all = !usage_may_be_hidden(snapshot);
    ARRAY_EACH (process, *processes) {
        process->is_idle = sees_all;
        process->sm_is_unknown = !sees_all;
    }
    ARRAY_EACH (row, snapshot->processes) {
        SampledProcess *process = process_at(processes, index, pid_key(row->host, row->pid));
        if (!process || !process_uses_gpu(row))
            continue;
        bool is_low = value_or_nan(row->sm_percent) < IDLE_BELOW_PERCENT;
        process->is_hung = is_hung(snapshot, row);
        process->is_idle = process->is_hung || (is_low && (!process->on_gpu || process->is_idle));
        process->sm_is_unknown = !process->is_hung && !value_known(row->sm_percent);
        process->on_gpu = row;
    }
}

/* Before any process is on a GPU, all have the command as their owner. If that only launches the
 * others, those with the user's code count in their own right. In the snapshots in which the first
 * come to a GPU, the rest cannot be told from their workers. */
static void judge_roles(SampledProcesses *processes, const Index *index)
{
    Index launchers = {0};
    Index started = {0};
    ARRAY_EACH (process, *processes) {
        if (process->has_users_code)
            index_add(&launchers, owner_key(process), 0);
        if (process->on_gpu)
            index_add(&started, owner_key(process), 0);
    }

    ARRAY_EACH (process, *processes) {
        SampledProcess *owner = process_at(processes, index, owner_key(process));
        if (process->on_gpu)
            continue;
        if (!(owner && owner->on_gpu) && index_has(&started, owner_key(process))) {
            process->is_left_out = true;
        } else if (owner && owner != process && (owner->on_gpu || owner->has_users_code)) {
            process->owner = owner;
            process->is_hung = owner->is_hung;
            process->is_idle = owner->is_idle;
            process->is_left_out = !any_shows_work(process);
            owner->worker_count += !process->is_left_out;
        } else {
            process->is_left_out =
                !process->has_users_code && index_has(&launchers, owner_key(process));
        }
    }
    index_free(&started);
    index_free(&launchers);
}

void sampled_find(SampledProcesses *processes, const Snapshot *snapshot)
{
    Index index = {0};
    group_rows(processes, &index, snapshot);
    ARRAY_EACH (process, *processes)
        find_usual(process);
    judge_gpu_use(processes, &index, snapshot);
    judge_roles(processes, &index);
    index_free(&index);
}

void sampled_free(SampledProcesses *processes)
{
    ARRAY_EACH (process, *processes)
        ARRAY_FREE(process->rows);
    ARRAY_FREE(*processes);
}

bool sampled_row_is_idle(const SampledProcess *process, const Stack *row)
{
    return process->is_idle && (process->owner ? shows_work(row) : sampled_has_place(row));
}

/* A busy process's usual place is kept, since any snapshot may turn out to be its last. */
static bool is_used(const SampledProcess *process, const Stack *row)
{
    if (process->is_left_out || (process->owner && !process->is_idle))
        return false;
    return sampled_row_is_idle(process, row) || row == process->usual ||
           (!process->owner && value_known(row->unread_reason));
}

void sampled_drop_unused(Snapshot *snapshot)
{
    SampledProcesses processes = {0};
    StackList kept = {0};
    sampled_find(&processes, snapshot);
    ARRAY_EACH (process, processes)
        ARRAY_EACH (row, process->rows)
            if (is_used(process, *row))
                ARRAY_ADD(kept, **row);
    SWAP(snapshot->stacks, kept);
    ARRAY_FREE(kept);
    sampled_free(&processes);
}
