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
} NvXidCount;

typedef ARRAY(NvXidCount) NvXidCounts;

/* Adds the events that have arrived to their GPUs' counts. Returns whether the driver answered. */
bool nv_xid_collect(NvXidCounts *counts, const Nvml *api, NvEventSet events);

/* Writes a watched GPU's Xid metrics, once it has its other readings. */
void nv_xid_describe(const NvXidCounts *counts, NvDevice device, Gpu *gpu);
