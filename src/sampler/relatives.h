/* The processes that the driver does not list: device holders, descendants and ancestors. */
#pragma once

#include "probe/system/descendants.h"
#include "probe/system/holders.h"
#include "sampler/roster.h"

typedef struct {
    Crew *crew;

    /* The scanning chore's. */
    Chore scanning;
    const char *procfs_root;
    HolderScan scan;

    /* The main thread's. Times are monotonic, and 0 means never. */
    bool scan_pending, scan_done;
    double scan_asked_at;
    HolderScan latest;
    double descendants_found_at;
    PidList descendants;
} Relatives;

void relatives_init(Relatives *relatives, Crew *crew, const char *procfs_root);

/* Queues the scan for holders if it is demanded and due. */
void relatives_add_scan(Relatives *relatives, const Demand *demand, bool awaited);

/* Adds the kinds of relatives that are demanded to a snapshot that has its listed processes. */
void relatives_describe(Relatives *relatives, Roster *roster, const Demand *demand,
                        Snapshot *snapshot);
