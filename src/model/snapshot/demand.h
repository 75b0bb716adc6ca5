/* What a consumer asks of a source. */
#pragma once

#include "model/schema/metric.h"
#include "model/snapshot/vendor.h"

enum {
    DEMAND_EVERY_GPU = -1
};

/* Rows beyond the processes that the driver lists. */
typedef enum {
    ROWS_ANCESTORS = 1,
    ROWS_DESCENDANTS = 2, /* scans all of /proc */
    ROWS_HOLDERS = 4,     /* scans every process's open files */
} ExtraRow;

typedef unsigned ExtraRows;

typedef struct {
    MetricGroups groups;
    ExtraRows rows;
    bool gpus_only; /* no processes or MIG instances, whose lists are slow */
    bool wakes;     /* read a suspended NVIDIA GPU too, which wakes it */
    bool patient;   /* a driver that is there and fails from the start gives stale snapshots */

    double interval;      /* seconds between snapshots */
    double timeout;       /* seconds of silence from the driver, after which a GPU is stale */
    double start_timeout; /* seconds after which a driver that is still starting counts as not
                             answering */
    bool eager;    /* read slow-moving metrics for every snapshot, not just every few seconds */
    bool thorough; /* wait for the costly groups too, which otherwise lag by one snapshot */
    bool sparing; /* nothing stores the snapshots, so what is surely unchanged is not asked again */
    bool native;  /* stacks of native code too, which stops threads briefly */
    int pcie_gpu; /* the index whose PCIe traffic is wanted, or DEMAND_EVERY_GPU */

    /* The first that is not empty counts: these, WARPTOP_VENDOR, and the usual ones. With none, it
     * is NVIDIA where its hardware or driver is present, and otherwise all. */
    Vendors vendors, usual_vendors;
} Demand;

/* Whether a slow-moving reading must be taken now to be at most 5 s old until the next chance. */
static inline bool demand_is_due(const Demand *demand, double age)
{
    double jitter = MIN(demand->interval, 1) / 4;
    return demand->eager || age + demand->interval > 5 + jitter;
}

/* The groups of a snapshot that answers it. */
static inline MetricGroups demand_groups(const Demand *demand)
{
    return demand->groups | GROUP_CORE | (demand->rows & ROWS_HOLDERS ? GROUP_HOLDERS : 0);
}
