/* Fresh snapshots of this machine, each when it is asked for, from a sampler that stays ready. */
#pragma once

#include "watch/monitor.h"

#include <sys/types.h>

/* A zeroed one is ready to use. */
typedef struct {
    Monitor monitor; /* without a source before the first read, and after one that failed */
    pid_t owner;     /* the process whose child the sampler is */
} Live;

/* Leaves the snapshot in the monitor. `timeout` is as for warptop_source_read. */
bool live_read(Live *live, MetricGroups extra_groups, double timeout, Error *error);

void live_close(Live *live);
