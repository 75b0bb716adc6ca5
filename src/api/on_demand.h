/* Fresh snapshots of this machine, each when it is asked for, from a sampler that stays ready. */
#pragma once

#include "watch/watch.h"

#include <sys/types.h>

/* A zeroed one is ready to use. */
typedef struct {
    Watch watch; /* without a source before the first read, and after one that failed */
    pid_t owner; /* the process whose child the sampler is */

    /* For a read in steps. */
    double step;                /* seconds; 0 for a read that waits to the end */
    double asked_at, answer_by; /* monotonic */
    bool is_pending;            /* the latest step ended without an answer */
} OnDemand;

/* As warptop_source_wait_in_steps. */
void on_demand_wait_in_steps(OnDemand *live, double seconds);

/* Leaves the snapshot in the watch. `timeout` is as for warptop_source_read. A read that is
 * pending returns false without an error. */
bool on_demand_read(OnDemand *live, Demand demand, double timeout, Error *error);

void on_demand_close(OnDemand *live);
