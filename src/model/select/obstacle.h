/* What stands in the way of starting new work on a GPU or MIG instance. */
#pragma once

#include "model/select/device.h"

typedef enum {
    OBSTACLE_NONE,

    /* Someone uses it, or may. It can still be shared. */
    OBSTACLE_ASLEEP,
    OBSTACLE_PARTLY_LISTED,
    OBSTACLE_UNLISTED,
    OBSTACLE_PROCESS,
    OBSTACLE_HIDDEN_MEMORY,
    OBSTACLE_BUSY,
    OBSTACLE_FILLED,

    /* It cannot be used at all. */
    OBSTACLE_DENIED,
    OBSTACLE_UNHEALTHY,
    OBSTACLE_PROHIBITED,
    OBSTACLE_NO_RUNTIME,
    OBSTACLE_NAMELESS,
    OBSTACLE_ALLOCATED,
} Obstacle;

/* The most serious one. The snapshot must have its findings already. */
Obstacle obstacle_on(const Snapshot *snapshot, Device device);

bool obstacle_allows_sharing(Obstacle obstacle);

/* Adds a sentence, such as "GPU 1 is in use by pid 41822 (mira)". */
void obstacle_describe(Buffer *out, const Snapshot *snapshot, Device device, Obstacle obstacle);

/* Adds "GPU 1", or "GPU 1, MIG 0,". */
void device_add_name(Buffer *out, Device device);
