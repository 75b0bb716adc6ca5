/* Who is whose child, kept up to date at the cost of listing /proc. Only new processes are read.
 * The kernel's own lists of children are missing from some builds, and race with exits in all. */
#pragma once

#include "base/index.h"
#include "model/snapshot/snapshot.h"
#include "probe/system/procfs.h"

typedef struct {
    int pid, ppid;  /* the parent that it had when it was first seen; -1 for a sampler */
    uint64_t inode; /* of its folder, which is another when the pid is reused */
} TreeLink;

/* A zeroed one is empty and ready to use. It lasts as long as the sampler. */
typedef struct {
    ARRAY(TreeLink) links; /* by parent */
    Index by_pid, by_parent;
    double listed_at, checked_at; /* monotonic; 0 for never */
    int last_pid;                 /* that the kernel had given out at that check, or 0 */
    bool has_our_pids;
} ProcessTree;

/* Afterwards it has every process that is over `most_age` seconds old, and perhaps some that have
 * ended. */
void process_tree_refresh(ProcessTree *tree, Procfs *procfs, double most_age);

void process_tree_add_children(const ProcessTree *tree, int parent, PidList *pids);

/* Appends to `pids` the descendants of those that it holds, parents before their children. It
 * stops when the list has `most`. */
void process_tree_add_descendants(const ProcessTree *tree, PidList *pids, size_t most);
