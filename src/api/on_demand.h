/* Fresh snapshots of this machine, each when it is asked for, from a sampler that stays ready. */
#pragma once

#include "watch/watch.h"

#include <sys/types.h>

/* A zeroed one is ready to use. */
typedef struct {
    Watch watch; /* without a source before the first read, and after one that failed */
    pid_t owner; /* the process whose child the sampler is */
} OnDemand;

/* Leaves the snapshot in the watch. `timeout` is as for warptop_source_read. */
bool on_demand_read(OnDemand *live, Demand demand, double timeout, Error *error);

void on_demand_close(OnDemand *live);
