/* Joins the driver's lists with /proc into the snapshot's processes. */
#pragma once

#include "probe/system/pid_policy.h"
#include "probe/system/process_tree.h"
#include "probe/system/tasks.h"
#include "sampler/gpu_set.h"

/* Enough to name a GPU's processes again while that GPU does not answer. */
typedef struct {
    int gpu, pid;
    double start_ticks;
    Value type;
} LastSeen;

typedef struct {
    Tasks tasks;
    ProcessTree tree;
    Value monitor_pid;
    ARRAY(LastSeen) last_seen;
} GpuProcesses;

/* Adds the processes that the driver lists. The snapshot has its GPUs, in the GPU set's order. */
void gpu_processes_add_clients(GpuProcesses *processes, const GpuSet *gpu_set, Snapshot *snapshot);

/* A row for a process, which is on no GPU yet. Texts are borrowed until the round ends. */
Process gpu_processes_describe(GpuProcesses *processes, Task *task, const Snapshot *snapshot);
