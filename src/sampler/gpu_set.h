/* The machine's GPUs as the sampler's main thread sees them. It hands all driver work to the pool,
 * and looks at a work item's results only while that item is not busy. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "probe/gpu/nvml/driver.h"
#include "probe/gpu/nvml/gpu.h"
#include "probe/gpu/nvml/xid.h"
#include "sampler/worker_pool.h"

typedef struct {
    const Nvml *api;
    NvDevice handle;
    Value rx, tx;
    double read_at; /* monotonic */
} PcieTraffic;

typedef struct {
    /* The reading work's. */
    WorkItem reading;
    NvGpu device;
    Demand demand;
    NvEventSet events;
    double began_at, ended_at; /* monotonic */

    /* The PCIe work's. */
    WorkItem pcie_sampling;
    PcieTraffic pcie;

    /* The main thread's. */
    bool answered;    /* in this round, so `device` may be read until the next one begins */
    Gpu last;         /* the latest record, for its identity during a hang */
    bool is_slow;     /* it missed a round, so it is read between rounds until it is quick again */
    NvDevice watched; /* the handle that its Xid events come under, even once it is lost */
    PcieTraffic last_pcie;
} SampledGpu;

typedef struct {
    const Nvml *api;
    NvEventSet set;
    ValueStatus status;
    NvXidCounts counts;
} XidEvents;

typedef struct {
    WorkerPool *pool;

    WorkItem starting;
    NvDriver driver;
    atomic_bool driver_started;     /* after which `driver` may be read, while GPUs still attach */
    _Atomic double attaching_since; /* to the latest one; monotonic */
    Error start_error;

    WorkItem xid_collection;
    XidEvents xid;
    NvEventSet events; /* the main thread's copy of the watch's set */

    bool start_asked;
    SampledGpu *gpus; /* NULL until the driver has started */
} GpuSet;

typedef enum {
    GPU_SET_STARTING,
    GPU_SET_READY,
    GPU_SET_FAILED
} GpuSetState;

void gpu_set_init(GpuSet *gpu_set, WorkerPool *pool);

/* Starts the driver, once, and waits for it no later than the deadline. It is ready too when it has
 * started and one GPU has taken more than `attach_timeout` seconds to attach. */
GpuSetState gpu_set_start(GpuSet *gpu_set, double deadline, double attach_timeout, Error *error);

/* Queues this round's readings. After pool_run, gpu_set_describe adds the GPUs and MIG instances to
 * a snapshot, with borrowed texts. gpu_set_add_background then queues what must not delay it. */
void gpu_set_add_round(GpuSet *gpu_set, const Demand *demand);
void gpu_set_describe(GpuSet *gpu_set, Snapshot *snapshot);
void gpu_set_add_background(GpuSet *gpu_set, const Demand *demand, bool awaited);
