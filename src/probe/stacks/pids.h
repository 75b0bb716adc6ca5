/* How processes are numbered in nested PID namespaces, and who their ancestors are. */
#pragma once

#include "probe/system/procfs.h"

enum {
    PIDS_MOST_ANCESTORS = 256 /* that are followed; reused pids could make a loop */
};

/* The number by which `observer` knows the process; 0 if it has none at that depth. */
int pids_as_seen_by(Procfs *procfs, int pid, int observer);

/* 0 if the process is gone, or its parent is outside this /proc. */
int pids_parent(Procfs *procfs, int pid);
