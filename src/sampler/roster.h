/* Joins the driver's lists with /proc into the snapshot's processes. */
#pragma once

#include "probe/system/pid_policy.h"
#include "probe/system/tasks.h"
#include "sampler/fleet.h"

/* Enough to name a GPU's processes again while that GPU does not answer. */
typedef struct {
    int gpu, pid;
    double start_ticks;
    Value type;
} Sighting;

typedef struct {
    PidPolicy policy;
    Tasks tasks;
    Value monitor_pid;
    ARRAY(Sighting) sightings;
} Roster;

/* Adds the processes that the driver lists. The snapshot has its GPUs, in the fleet's order. */
void roster_add_clients(Roster *roster, const Fleet *fleet, Snapshot *snapshot);

/* A row for a process, which is on no GPU yet. Texts are borrowed until the round ends. */
Process roster_describe(Roster *roster, Task *task, const Snapshot *snapshot);
