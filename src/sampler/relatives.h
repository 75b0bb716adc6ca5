/* The processes that the driver does not list: device holders, descendants and ancestors. */
#pragma once

#include "probe/system/holders.h"
#include "sampler/gpu_processes.h"

typedef struct {
    const GpuSet *gpu_set;

    /* The scanning work's. */
    WorkItem scanning;
    const char *procfs_root;
    HolderScan scan;

    /* The main thread's. Times are monotonic, and 0 means never. */
    bool scan_pending, scan_done;
    double scan_asked_at;
    HolderScan latest;
    double descendants_found_at;
    PidList descendants;
} Relatives;

void relatives_init(Relatives *relatives, const GpuSet *gpu_set, const char *procfs_root);

/* Queues the scan for holders if it is demanded and due. */
void relatives_add_scan(Relatives *relatives, const Demand *demand, bool awaited);

/* Adds the kinds of relatives that are demanded to a snapshot that has its listed processes. */
void relatives_describe(Relatives *relatives, GpuProcesses *processes, const Demand *demand,
                        Snapshot *snapshot);
