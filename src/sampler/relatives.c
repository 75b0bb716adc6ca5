#include "sampler/relatives.h"

#include "model/snapshot/lookup.h"
#include "os/clock.h"

#define HOLDER_SCAN_PERIOD 30.0 /* seconds */

static void scan_holders(void *context)
{
    Relatives *relatives = context;
    holders_scan(&relatives->scan, relatives->procfs_root);
}

void relatives_init(Relatives *relatives, const GpuSet *gpu_set, const char *procfs_root)
{
    *relatives = (Relatives){
        .gpu_set = gpu_set,
        .scanning = {.run = scan_holders, .context = relatives},
        .procfs_root = procfs_root,
    };
}

void relatives_add_scan(Relatives *relatives, const Demand *demand, bool awaited)
{
    double now = clock_monotonic();
    if (!(demand->rows & ROWS_HOLDERS)) {
        relatives->scan_asked_at = 0;
        relatives->scan_done = false;
    } else if (!relatives->scan_pending && (relatives->scan_asked_at == 0 ||
                                            now - relatives->scan_asked_at >= HOLDER_SCAN_PERIOD)) {
        relatives->scan_asked_at = now;
        relatives->scan_pending = true;
        pool_add(relatives->gpu_set->pool, &relatives->scanning, awaited);
    }
}

static void take_finished_scan(Relatives *relatives)
{
    if (!relatives->scan_pending || pool_is_busy(relatives->gpu_set->pool, &relatives->scanning))
        return;
    SWAP(relatives->latest, relatives->scan);
    relatives->scan_pending = false;
    relatives->scan_done = true;
}

static const Gpu *gpu_behind(DeviceFile file, const Snapshot *snapshot)
{
    ARRAY_EACH (gpu, snapshot->gpus)
        if (gpu_vendor(gpu) == file.backend->vendor &&
            value_same_number(gpu->minor_number, value_number(file.minor)))
            return gpu;
    return NULL;
}

static const Process *find(Lookup *lookup, int pid)
{
    return lookup_process(lookup, (Value){0}, value_number(pid));
}

static void add_holders(Relatives *relatives, GpuProcesses *processes, Snapshot *snapshot,
                        Lookup *lookup)
{
    take_finished_scan(relatives);
    if (!relatives->scan_done) {
        snapshot->host.holders_hidden_count = value_unknown(VALUE_STALE);
        return;
    }
    snapshot->host.holders_hidden_count = value_number(relatives->latest.hidden_count);

    ARRAY_EACH (holder, relatives->latest.holders) {
        /* CUDA opens every GPU that it can see, but what a listed process holds is accounted for.
         */
        const Process *known = find(lookup, holder->pid);
        Task *task =
            known && process_uses_gpu(known) ? NULL : tasks_get(&processes->tasks, holder->pid);
        if (!task || task->stat.start_ticks != holder->start_ticks)
            continue;

        Process process = gpu_processes_describe(processes, task, snapshot);
        process.type = value_number(PROCESS_HOLDER);
        process_forget_gpu_readings(&process, VALUE_UNSUPPORTED);
        const Gpu *gpu = gpu_behind(holder->device, snapshot);
        if (gpu) {
            process.gpu = gpu->index;
            process.gpu_uuid = gpu->uuid;
        }
        if (gpu || !known)
            ARRAY_ADD(snapshot->processes, process);
    }
}

static void add_descendants(Relatives *relatives, GpuProcesses *processes, const Demand *demand,
                            Snapshot *snapshot, Lookup *lookup)
{
    Tasks *tasks = &processes->tasks;
    PidList *family = &relatives->descendants;
    double age = tasks->now - relatives->descendants_found_at;
    if (relatives->descendants_found_at == 0 || (age > 0 && demand_is_due(demand, age))) {
        relatives->descendants_found_at = tasks->now;
        family->count = 0;
        ARRAY_EACH (process, snapshot->processes)
            if (value_true(process->resolved))
                ARRAY_ADD(*family, value_int(process->pid));
        process_tree_refresh(&processes->tree, tasks->procfs, 0);
        process_tree_add_descendants(&processes->tree, family, SIZE_MAX);
    }

    ARRAY_EACH (pid, *family) {
        Task *task = find(lookup, *pid) ? NULL : tasks_get(tasks, *pid);
        if (task && find(lookup, task->stat.ppid)) {
            Process process = gpu_processes_describe(processes, task, snapshot);
            ARRAY_ADD(snapshot->processes, process);
        }
    }
}

static void add_ancestors(GpuProcesses *processes, Snapshot *snapshot, Lookup *lookup)
{
    ARRAY_EACH (process, snapshot->processes) {
        Task *task = value_true(process->resolved)
                         ? tasks_get(&processes->tasks, value_int(process->pid))
                         : NULL;
        while (task && (task = tasks_parent(&processes->tasks, task)) && !find(lookup, task->pid)) {
            Process ancestor = gpu_processes_describe(processes, task, snapshot);
            if (!ARRAY_ADD(snapshot->ancestors, ancestor))
                return;
        }
    }
}

void relatives_describe(Relatives *relatives, GpuProcesses *processes, const Demand *demand,
                        Snapshot *snapshot)
{
    Lookup lookup = {snapshot};
    if (demand->rows & ROWS_HOLDERS)
        add_holders(relatives, processes, snapshot, &lookup);
    if (demand->rows & ROWS_DESCENDANTS)
        add_descendants(relatives, processes, demand, snapshot, &lookup);
    if (demand->rows & ROWS_ANCESTORS)
        add_ancestors(processes, snapshot, &lookup);
    lookup_free(&lookup);
}
