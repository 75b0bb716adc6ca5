/* Jobs and findings over the live snapshots of several hosts. */
#pragma once

#include "model/findings/analyst.h"
#include "model/snapshot/merge.h"

typedef struct {
    size_t host_count;
    double coarsest; /* seconds; a host that sends less often would have one sample count as many */
    Analyst *of_hosts;
    Analyst of_launches; /* those that may span hosts */
    Merger merger;
} HostsAnalyst;

/* `window` is as in Analyst. False when memory runs out. */
bool hosts_analyst_init(HostsAnalyst *analyst, size_t host_count, double interval, double window);

/* Unites the jobs that span hosts, adds to the findings that each host came with, and judges ranks
 * against those on all hosts. Each finding stays with its host. */
void hosts_analyst_examine(HostsAnalyst *analyst, Snapshot *hosts, Snapshot *scratch);

/* Replaces `whole` with all the hosts, which may have been filtered since they were examined. */
void hosts_analyst_merge(HostsAnalyst *analyst, const Snapshot *hosts, Snapshot *whole);

void hosts_analyst_free(HostsAnalyst *analyst);
