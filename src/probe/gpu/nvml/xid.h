/* Counts Xid events, the driver's error reports, from the moment that a GPU is watched. */
#pragma once

#include "base/array.h"
#include "model/schema/records.h"
#include "probe/gpu/nvml/result.h"

typedef struct {
    Value code, time;
} NvXid;

typedef struct {
    NvDevice device;
    double count;
    NvXid last, gravest;
} NvXidTally;

typedef ARRAY(NvXidTally) NvXidTallies;

/* Adds the events that have arrived to their GPUs' tallies. Returns whether the driver answered. */
bool nv_xid_collect(NvXidTallies *tallies, const Nvml *api, NvEventSet events);

/* Writes a watched GPU's Xid metrics, once it has its other readings. */
void nv_xid_describe(const NvXidTallies *tallies, NvDevice device, Gpu *gpu);
