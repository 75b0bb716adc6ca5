/* The machine's GPUs as the sampler's main thread sees them. It hands all driver work to the crew,
 * and looks at a chore's results only while that chore is not busy. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "probe/gpu/nvml/driver.h"
#include "probe/gpu/nvml/gpu.h"
#include "probe/gpu/nvml/xid.h"
#include "sampler/crew.h"

typedef struct {
    const Nvml *api;
    NvDevice handle;
    Value rx, tx;
    double read_at; /* monotonic */
} PcieTraffic;

typedef struct {
    /* The reading chore's. */
    Chore reading;
    NvGpu device;
    Demand demand;
    NvEventSet events;
    double began_at, ended_at; /* monotonic */

    /* The PCIe chore's. */
    Chore pcie_sampling;
    PcieTraffic pcie;

    /* The main thread's. */
    bool answered;    /* in this round, so `device` may be read until the next one begins */
    Gpu last;         /* the latest record, for its identity during a hang */
    bool is_slow;     /* it missed a round, so it is read between rounds until it is quick again */
    NvDevice watched; /* the handle that its Xid events come under, even once it is lost */
    PcieTraffic last_pcie;
} FleetGpu;

typedef struct {
    const Nvml *api;
    NvEventSet set;
    ValueStatus status;
    NvXidTallies tallies;
} XidWatch;

typedef struct {
    Crew *crew;

    Chore starting;
    NvDriver driver;
    atomic_bool driver_started;     /* after which `driver` may be read, while GPUs still attach */
    _Atomic double attaching_since; /* to the latest one; monotonic */
    Error start_error;

    Chore xid_collection;
    XidWatch xid;
    NvEventSet events; /* the main thread's copy of the watch's set */

    bool start_asked;
    FleetGpu *gpus; /* NULL until the driver has started */
} Fleet;

typedef enum {
    FLEET_STARTING,
    FLEET_READY,
    FLEET_FAILED
} FleetState;

void fleet_init(Fleet *fleet, Crew *crew);

/* Starts the driver, once, and waits for it no later than the deadline. It is ready too when it has
 * started and one GPU has taken more than `attach_patience` seconds to attach. */
FleetState fleet_start(Fleet *fleet, double deadline, double attach_patience, Error *error);

/* Queues this round's readings. After crew_run, fleet_describe adds the GPUs and MIG instances to a
 * snapshot, with borrowed texts. fleet_add_background then queues what must not delay it. */
void fleet_add_round(Fleet *fleet, const Demand *demand);
void fleet_describe(Fleet *fleet, Snapshot *snapshot);
void fleet_add_background(Fleet *fleet, const Demand *demand, bool awaited);
