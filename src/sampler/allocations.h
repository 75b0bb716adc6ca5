/* The rows about GPUs that schedulers gave to jobs. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "probe/system/grant_scan.h"
#include "probe/system/tasks.h"
#include "sampler/worker_pool.h"

/* Whether Slurm's number for a GPU is its index or its minor number depends on its settings. */
typedef enum {
    NUMBERING_UNKNOWN,
    NUMBERING_BY_INDEX,
    NUMBERING_BY_MINOR,
} Numbering;

/* A zeroed one is ready to use. */
typedef struct {
    WorkItem scanning;
    GrantScan scan; /* the worker's while it is pending */
    bool scan_pending;
    double scan_asked_at; /* monotonic; 0 for never */
    Grantees grantees;    /* from the latest scan that has finished */
    bool is_in_job;
    Grant own; /* of the job that warptop runs in */
    Numbering numbering;
} Allocations;

/* Queues a scan if one is wanted and due. The first is always awaited. */
void allocations_add_scan(Allocations *allocations, WorkerPool *pool, Tasks *tasks,
                          const Demand *demand);

/* The snapshot has its GPUs and processes. Texts are borrowed until the next call. */
void allocations_describe(Allocations *allocations, WorkerPool *pool, Tasks *tasks,
                          Snapshot *snapshot);
