/* Which processes have DRM's device files open.
 *
 * Looking through every process's descriptors is far too slow to do each second, so the cost is
 * kept level however many there are. New processes are examined at growing intervals, and the
 * others take turns. All are examined only when a GPU's readings show that someone is missing. */
#pragma once

#include "base/array.h"
#include "base/index.h"
#include "probe/system/procfs.h"

#include <stdatomic.h>

typedef struct {
    int pid, fd, minor;
    double start_ticks;
    bool only_keeps; /* its process opens devices for others, as systemd does for a compositor */
    bool has_kfd;    /* its process has /dev/kfd open too */
} DrmDescriptor;

typedef ARRAY(DrmDescriptor) DrmDescriptors;

typedef struct {
    int pid;
    uint64_t inode;               /* of its folder, which is another when the pid is reused */
    double first_seen_at, due_at; /* monotonic */
    bool is_hidden, is_kernel_thread;
} ExaminedProcess;

/* Starts zeroed but for `procfs`. */
typedef struct {
    Procfs procfs;
    DrmDescriptors descriptors;
    bool misses_some;           /* privilege, or a container, hides processes */
    _Atomic double progress_at; /* monotonic; any thread may read it */

    ARRAY(ExaminedProcess) known, fresh;
    Index index; /* of the known, by pid */
    size_t turn;
    bool shows_whole_machine;
    double listed_at, updated_at, swept_at, sweep_delay;
} DescriptorScan;

/* Does the share of the work that is due. */
void descriptor_scan_update(DescriptorScan *scan, double now);

/* Examines one process at once. */
void descriptor_scan_examine(DescriptorScan *scan, int pid);

/* Examines all, and returns true, unless it is too soon after the last time. The wait doubles
 * whenever that finds nothing new. */
bool descriptor_scan_sweep(DescriptorScan *scan, double now);

/* The minor number of the DRM device that a descriptor leads to now; negative for anything else. */
int descriptor_drm_minor(const Procfs *procfs, int pid, int fd);
