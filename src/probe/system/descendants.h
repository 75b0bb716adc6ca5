/* Everything that descends from a set of processes. Reads each process's parent, so it is slow:
 * the kernel's lists of children are missing from some builds, and race with exits in all. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "probe/system/procfs.h"

/* Appends to `pids` the descendants of those that it holds, parents before their children. */
void descendants_add(PidList *pids, Procfs *procfs);
