/* Orders jobs and lone processes by how much of the GPUs they use, steadily enough to be read. */
#pragma once

#include "model/snapshot/keys.h"

/* A job, or a process that is in none. */
typedef struct {
    JobKey key;
    double load;         /* about the sum of its SM%, over the last seconds */
    double latest_load;  /* NaN while it has not been found in the snapshot at hand */
    const Process *lead; /* its process with the most GPU memory, in the latest snapshot */
    size_t number;       /* its position before the latest update */
} Workload;

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(Workload) workloads; /* the busiest first */
    ARRAY(size_t) places;      /* among those, of each of the latest snapshot's processes */
    Index index;
    double uptime;
} BusyOrder;

/* One passes another only when it has become clearly busier. */
void busy_order_update(BusyOrder *order, const Snapshot *snapshot);

/* Of a process in the latest snapshot. */
size_t busy_order_place(const BusyOrder *order, const Snapshot *snapshot, const Process *process);

void busy_order_free(BusyOrder *order);
