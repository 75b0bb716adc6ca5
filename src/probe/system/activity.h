/* What a process and its children do with the CPU and with files. Nothing here stops or traces
 * them, and only the I/O counters and wait channels are hidden from other users. */
#pragma once

#include "model/schema/records.h"
#include "model/snapshot/rate.h"
#include "probe/system/cpu_quota.h"
#include "probe/system/stat.h"

/* A zeroed one is ready to use. */
typedef struct {
    Process readings; /* those of GROUP_ACTIVITY */
    char bound_cpus[64];
    CpuQuota quota;
    Rate run_queue, slices, workers_run_queue, children_cpu, read, written;
    double read_at; /* monotonic */
    unsigned read_count;
} TaskActivity;

typedef struct {
    int pid;
    const ProcStat *stat;
    const int *descendants;
    size_t descendant_count;
} Family;

void activity_read(TaskActivity *activity, Procfs *procfs, const Family *family, double now);

/* Writes the latest readings, and the state in a `stat` that may be newer. Texts are borrowed. */
void activity_describe(const TaskActivity *activity, const ProcStat *stat, Process *process);

/* Frees one from calloc, or NULL. */
void activity_free(TaskActivity *activity);
