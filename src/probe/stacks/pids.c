#include "probe/stacks/pids.h"

#include "probe/system/stat.h"

#include <unistd.h>

enum {
    MOST_LEVELS = 33 /* the kernel's limit */
};

/* Gives a process's number in each namespace from that of /proc inwards, and returns the count. */
static size_t scan_levels(const char *status, double pids[MOST_LEVELS])
{
    const char *list = status ? text_after(status, "\nNSpid:") : NULL;
    if (!list && status) /* a kernel without namespaces */
        list = text_after(status, "\nPid:");
    return list ? procfs_scan_numbers(list, pids, MOST_LEVELS) : 0;
}

int pids_as_seen_by(Procfs *procfs, int pid, int observer)
{
    double pids[MOST_LEVELS];
    size_t depth = scan_levels(procfs_read_of(procfs, observer, "status"), pids);
    size_t count = scan_levels(procfs_read_of(procfs, pid, "status"), pids);
    return depth && depth <= count ? (int)pids[depth - 1] : 0;
}

int pids_parent(Procfs *procfs, int pid)
{
    ProcStat stat;
    return proc_stat_parse(procfs_read_of(procfs, pid, "stat"), &stat) ? stat.ppid : 0;
}
