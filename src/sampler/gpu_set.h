/* The machine's GPUs as the sampler's main thread sees them. It hands all driver work to the pool,
 * and looks at a work item's results only while that item is not busy. */
#pragma once

#include "probe/gpu/backend.h"
#include "sampler/worker_pool.h"

#include <stdatomic.h>

typedef struct {
    const GpuBackend *backend;
    WorkItem starting, sweeping;
    Error start_error;
    atomic_bool has_started;        /* after which `facts` may be read, while GPUs still attach */
    _Atomic double attaching_since; /* to the latest one; monotonic */
    GpuDriver facts;
    PidPolicy pids;
} SampledDriver;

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
    SampledDriver drivers[MOST_BACKENDS];
    size_t driver_count;    /* 0 until they are asked to start */
    ARRAY(SampledGpu) gpus; /* by index; empty until it is ready */
} GpuSet;

typedef enum {
    GPU_SET_STARTING,
    GPU_SET_READY,
    GPU_SET_FAILED
} GpuSetState;

/* Starts every backend, once, and waits for them no later than the deadline. One that has started
 * is not waited for once a GPU has taken more than `attach_timeout` seconds to attach. It fails
 * only if they all do. */
GpuSetState gpu_set_start(GpuSet *gpu_set, double deadline, double attach_timeout, Error *error);

/* Queues this round's readings. After pool_run, gpu_set_describe adds the GPUs and MIG instances to
 * a snapshot, with borrowed texts. gpu_set_add_background then queues what must not delay it. */
void gpu_set_add_round(GpuSet *gpu_set, const Demand *demand);
void gpu_set_describe(GpuSet *gpu_set, Snapshot *snapshot);
void gpu_set_add_background(GpuSet *gpu_set, const Demand *demand, bool awaited);
