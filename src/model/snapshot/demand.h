/* What a consumer asks of a source. */
#pragma once

#include "model/schema/metric.h"

enum {
    DEMAND_EVERY_GPU = -1
};

typedef struct {
    MetricGroups groups;
    double interval;     /* seconds between snapshots */
    double timeout;      /* seconds of silence from the driver, after which a GPU is stale */
    double seconds_left; /* until a driver that is still starting counts as not answering */
    bool eager;    /* read slow-moving metrics for every snapshot, not just every few seconds */
    bool thorough; /* wait for the costly groups too, which otherwise lag by one snapshot */
    int pcie_gpu;  /* the index whose PCIe traffic is wanted, or DEMAND_EVERY_GPU */
} Demand;

/* Whether a slow-moving reading must be taken now to stay under 5 s old until the next chance. */
static inline bool demand_is_due(const Demand *demand, double age)
{
    return demand->eager || age + demand->interval > 4.5;
}
