/* Which vendors' drivers are started, and when the wait for them is over. */
#pragma once

#include "probe/gpu/backend.h"
#include "sampler/worker_pool.h"

#include <stdatomic.h>

typedef enum {
    DRIVER_UNASKED, /* its vendor is not wanted, or not yet */
    DRIVER_ASLEEP,  /* starting it would wake its GPUs */
    DRIVER_STARTING,
    DRIVER_OVERDUE, /* still starting, and other vendors' GPUs are shown meanwhile */
    DRIVER_READY,
    DRIVER_FAILED,
} DriverState;

typedef struct {
    const GpuBackend *backend;
    WorkItem starting, sweeping;
    Error start_error;
    atomic_bool has_started;        /* after which `facts` may be read, while GPUs still attach */
    _Atomic double attaching_since; /* to the latest one; monotonic */
    GpuDriver facts;

    /* The main thread's. */
    DriverState state;
    double asked_at; /* monotonic */
    BoundGpus bound; /* stand in for its devices while it is asleep or overdue */
    bool is_missed;  /* it has failed, though its hardware or its software is there */
    PidPolicy pids;
    bool has_pid_policy;
} SampledDriver;

/* Starts zeroed, and never moves. */
typedef struct {
    SampledDriver items[MOST_BACKENDS];
    size_t count;
    ErrorText notice;
} Drivers;

#define EACH_DRIVER(driver, drivers)                                                               \
    for (SampledDriver *driver = (drivers)->items; driver < (drivers)->items + (drivers)->count;   \
         driver++)

typedef enum {
    START_PENDING,
    START_DONE, /* some driver has GPUs to show */
    START_FAILED
} StartResult;

/* Starts those that the demand calls for and that have not been started. It does not wait. */
void drivers_start(Drivers *drivers, WorkerPool *pool, const Demand *demand);

/* Waits for them no later than the deadline. It fails only if they all do. */
StartResult drivers_await(Drivers *drivers, WorkerPool *pool, const Demand *demand, double deadline,
                          Error *error);

/* Why a vendor's GPUs are missing, or NULL. It lasts until the next call. */
const char *drivers_notice(Drivers *drivers);
