/* ROCm's processes. Anyone may read KFD's list, and its pids are the host's. */
#pragma once

#include "probe/gpu/drm/kfd_topology.h"

/* One process on one node. */
typedef struct {
    int pid;
    double pasid; /* which its fdinfo has too; NaN or 0 on kernels that do not give it */
    double gpu_id;
    Value memory_bytes;
} KfdUse;

typedef ARRAY(KfdUse) KfdUses;

/* Starts zeroed. */
typedef struct {
    KfdUses uses;    /* where a process has memory or a queue; opening /dev/kfd gives neither */
    bool has_failed; /* KFD is there, but its list could not be read */
    ARRAY(struct KfdProcess) known, fresh;
} KfdProcesses;

struct KfdProcess {
    int pid;
    double pasid;
    double surveyed_at; /* when all its files were last read; monotonic */
    double first_seen_at;
};

/* Between surveys of a process, only the nodes that it is known to use are read. `thorough` surveys
 * them all. */
void kfd_processes_read(KfdProcesses *processes, Procfs *kfd, bool thorough, double now);
