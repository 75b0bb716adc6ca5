/* Jobs and findings over the live snapshots of several hosts. */
#pragma once

#include "model/findings/detector.h"
#include "model/snapshot/merge.h"

typedef struct {
    size_t host_count;
    double coarsest; /* seconds; a host that sends less often would have one sample count as many */
    Detector *of_hosts;
    Detector of_launches; /* those that may span hosts */
    Merger merger;
} HostsDetector;

/* `window` is as in Detector. False when memory runs out. */
bool hosts_detector_init(HostsDetector *detector, size_t host_count, double interval,
                         double window);

/* Unites the jobs that span hosts, adds to the findings that each host came with, and judges ranks
 * against those on all hosts. Each finding stays with its host. */
void hosts_detector_examine(HostsDetector *detector, Snapshot *hosts, Snapshot *scratch);

/* Replaces `whole` with all the hosts, which may have been filtered since they were examined. */
void hosts_detector_merge(HostsDetector *detector, const Snapshot *hosts, Snapshot *whole);

void hosts_detector_free(HostsDetector *detector);
