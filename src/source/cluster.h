/* A source over several hosts. Its snapshot is all of them merged, and each is kept apart too. */
#pragma once

#include "model/select/filter.h"
#include "source/remote/connect.h"
#include "source/source.h"

typedef struct {
    HostEntries hosts; /* taken over, even when opening fails */
    ConnectSettings connect;
    Filter filter; /* applied to each host by itself, after the findings */
    double window; /* as in Detector */
} ClusterPlan;

/* It forks for each connection, so the caller must have no threads. */
Source *source_open_cluster(ClusterPlan plan, Demand demand, Error *error);
