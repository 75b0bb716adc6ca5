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

/* The hosts that a source's latest snapshot is about, in the order given. */
typedef struct {
    Snapshot *items;
    size_t count;
} Hosts;

/* For a source of another kind, that is `latest` alone. They last until the source's next step. */
Hosts source_hosts(Source *source, Snapshot *latest);

bool source_is_cluster(const Source *source);
const Filter *cluster_filter(const Source *source);

/* Asks one host for rows beyond the source's demand. That may take a new connection. */
void cluster_ask_host(Source *source, size_t position, ExtraRows rows);

/* Seconds until a host that is down is tried again; 0 while it is being tried. */
double cluster_retry_seconds(const Source *source, size_t position);
