#include "sampler/process_activity.h"

#include "model/commands/roles.h"
#include "model/jobs/jobs.h"
#include "model/progress/gpu_work.h"

/* In seconds. */
#define LEAST_READ_AGE 0.2 /* the counters are too coarse for rates over less */
#define LEAST_TREE_AGE 0.9

enum {
    MOST_DESCENDANTS = 256
};

static bool is_suspect(const Snapshot *snapshot, const Process *process)
{
    const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
    GpuWork work = gpu_work_of(gpu, process->sm_percent);
    bool may_be_at_fault = work == GPU_SPINNING ||
                           (work == GPU_WORKING && gpu_is_underused(gpu, process->sm_percent)) ||
                           (work == GPU_IDLE && process_is_one_of_many(process));
    return may_be_at_fault && process_is_job(process);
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
    ARRAY_EACH (process, snapshot->processes) {
        Task *task = value_true(process->resolved) && (is_demanded || is_suspect(snapshot, process))
                         ? tasks_get(tasks, value_int(process->pid))
                         : NULL;
        if (!task || (!task->activity && !(task->activity = calloc(1, sizeof *task->activity))))
            continue;
        if (is_due(tasks, task->activity))
            read_task(processes, snapshot, &on_gpus, task);
        activity_describe(task->activity, &task->stat, process);
        snapshot->groups |= GROUP_ACTIVITY;
    }
    index_free(&on_gpus);
}
