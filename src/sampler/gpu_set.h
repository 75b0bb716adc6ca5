/* The machine's GPUs as the sampler's main thread sees them. It hands all driver work to the pool,
 * and looks at a work item's results only while that item is not busy. */
#pragma once

#include "sampler/drivers.h"

typedef struct {
    Value rx, tx;
    double read_at; /* monotonic */
} PcieTraffic;

typedef struct {
    SampledDriver *driver;
    unsigned device; /* its backend's number for it */

    /* The reading work's. */
    WorkItem reading;
    Demand demand;
    GpuReading result;
    double began_at, ended_at; /* monotonic */

    /* The PCIe work's. */
    WorkItem pcie_sampling;
    PcieTraffic pcie;

    /* The main thread's. */
    bool answered; /* in this round, so `result` may be read until the next one begins */
    Gpu last;      /* the latest record, for its identity during a hang */
    bool is_slow;  /* it missed a round, so it is read between rounds until it is quick again */
    PcieTraffic last_pcie;
} SampledGpu;

/* Starts zeroed but for `pool`, and never moves. */
typedef struct {
    WorkerPool *pool;
    Drivers drivers;
    SampledGpu *devices[MOST_BACKENDS]; /* each driver's, from when it is ready */
    ARRAY(SampledGpu *) gpus;           /* by index; NULL for one whose driver has not started */
} GpuSet;

/* Brings `gpus` up to date with the drivers' states. False when memory runs out. */
bool gpu_set_list(GpuSet *gpu_set);

/* Queues this round's readings. After pool_run, gpu_set_describe adds the GPUs and MIG instances to
 * a snapshot, with borrowed texts. gpu_set_add_background then queues what must not delay it. */
void gpu_set_add_round(GpuSet *gpu_set, const Demand *demand);
void gpu_set_describe(GpuSet *gpu_set, Snapshot *snapshot);
void gpu_set_add_background(GpuSet *gpu_set, const Demand *demand, bool awaited);
