/* The machine's own load: CPU, memory, disks and network. */
#pragma once

#include "model/snapshot/demand.h"
#include "model/snapshot/rate.h"
#include "probe/system/procfs.h"

typedef struct {
    Procfs *procfs;
    Host record;
    char name[256];
    int stat_fd, meminfo_fd, loadavg_fd, diskstats_fd, network_fd;
    Rate busy_ticks, all_ticks, disk_read, disk_write, network_rx, network_tx;
    double traffic_read_at; /* monotonic */
} HostProbe;

void host_probe_init(HostProbe *probe, Procfs *procfs);

/* Brings `record` up to date. Its name is borrowed from the probe. */
void host_probe_read(HostProbe *probe, const Demand *demand);
