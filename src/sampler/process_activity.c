#include "sampler/process_activity.h"

#include "model/commands/roles.h"
#include "model/jobs/jobs.h"
#include "model/progress/gpu_work.h"

/* In seconds. */
#define LEAST_READ_AGE 0.2 /* the counters are too coarse for rates over less */
#define LEAST_TREE_AGE 0.9
#define SMOOTHING_SECONDS 5.0

enum {
    MOST_DESCENDANTS = 256
};

static GpuWork work_of(const Snapshot *snapshot, const Process *process)
{
    return gpu_work_of(snapshot_gpu(snapshot, process->gpu), process->sm_percent);
}

/* Whether anything on the host looks as if it waits for a rank. */
static bool has_waiters(const Snapshot *snapshot)
{
    ARRAY_EACH (process, snapshot->processes)
        if (process_computes(process) &&
            (gpu_could_spin(snapshot_gpu(snapshot, process->gpu), process->sm_percent) ||
             (work_of(snapshot, process) == GPU_IDLE && process_is_one_of_many(process) &&
              value_or_nan(process->cpu_percent) > 0)))
            return true;
    return snapshot->absent_ranks.count;
}

/* A moment's dip is no reason to look, except in a short window. */
static bool stays_underused(Task *task, const Demand *demand, const Gpu *gpu,
                            const Process *process)
{
    double unused = 100 - gpu_busy_percent(gpu, process->sm_percent);
    double weight =
        demand->thorough ? 1 : demand->interval / (demand->interval + SMOOTHING_SECONDS);
    if (!isnan(unused))
        task->gpu_unused_percent += weight * (unused - task->gpu_unused_percent);

    /* The rules let go of a job later than they take it up. */
    double least = 100 - UNDERUSED_PERCENT;
    return task->gpu_unused_percent > (task->is_underusing ? least / 2 : least);
}

static bool is_suspect(Task *task, const Demand *demand, const Snapshot *snapshot,
                       const Process *process, bool waiters)
{
    const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
    bool is_idle = work_of(snapshot, process) == GPU_IDLE;
    task->is_underusing = stays_underused(task, demand, gpu, process);

    bool is_active = !is_idle || value_or_nan(process->cpu_percent) > 0 || task->stat.state == 'D';
    bool may_wait = waiters && (process_is_one_of_many(process)
                                    ? is_idle || gpu_could_spin(gpu, process->sm_percent)
                                    : work_of(snapshot, process) == GPU_SPINNING);
    return (may_wait || (task->is_underusing && is_active)) && process_is_job(process);
}

/* A child that is on a GPU answers for itself, and for its own children. */
static void list_family(const GpuProcesses *processes, const Index *on_gpus, int pid,
                        PidList *family)
{
    family->count = 0;
    process_tree_add_children(&processes->tree, pid, family);
    for (size_t i = 0; i < family->count && family->count < MOST_DESCENDANTS; i++)
        if (!index_has(on_gpus, KEY(family->items[i])))
            process_tree_add_children(&processes->tree, family->items[i], family);
    ARRAY_KEEP(child, *family, !index_has(on_gpus, KEY(*child)));
}

static void read_task(GpuProcesses *processes, const Snapshot *snapshot, Index *on_gpus, Task *task)
{
    Tasks *tasks = &processes->tasks;
    if (!on_gpus->count)
        ARRAY_EACH (process, snapshot->processes)
            if (process_uses_gpu(process))
                index_add(on_gpus, KEY(value_int(process->pid)), 0);
    process_tree_refresh(&processes->tree, tasks->procfs, LEAST_TREE_AGE);

    PidList children = {0};
    list_family(processes, on_gpus, task->pid, &children);
    activity_read(task->activity, tasks->procfs,
                  &(Family){task->pid, &task->stat, children.items, children.count}, tasks->now);
    ARRAY_FREE(children);
}

/* Rates take two reads, so the second comes at once. */
static bool is_due(const Tasks *tasks, const TaskActivity *activity)
{
    double age = tasks->now - activity->read_at;
    return age >= LEAST_READ_AGE &&
           (activity->read_count < 2 || demand_is_due(tasks->demand, age) ||
            (tasks->demand->groups & GROUP_STACKS));
}

void process_activity_describe(GpuProcesses *processes, const Demand *demand, Snapshot *snapshot)
{
    Tasks *tasks = &processes->tasks;
    bool is_demanded = demand->groups & GROUP_ACTIVITY;
    bool is_judged =
        (demand->groups & GROUPS_FOR_FINDINGS) == GROUPS_FOR_FINDINGS && tasks->round > 1;
    if (!is_demanded && !is_judged)
        return;

    Index on_gpus = {0};
    bool waiters = !is_demanded && has_waiters(snapshot);
    ARRAY_EACH (process, snapshot->processes) {
        Task *task =
            value_true(process->resolved) ? tasks_get(tasks, value_int(process->pid)) : NULL;
        if (!task || !(is_demanded || is_suspect(task, demand, snapshot, process, waiters)) ||
            (!task->activity && !(task->activity = calloc(1, sizeof *task->activity))))
            continue;
        if (is_due(tasks, task->activity))
            read_task(processes, snapshot, &on_gpus, task);
        activity_describe(task->activity, &task->stat, process);
        snapshot->groups |= GROUP_ACTIVITY;
    }
    index_free(&on_gpus);
}
