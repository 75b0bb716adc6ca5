/* What the driver's pids mean here. docs/containers.md has the table that this implements. */
#pragma once

#include "probe/system/procfs.h"

typedef struct {
    bool lists_resolve;       /* listed pids are processes or threads of the /proc in use */
    bool samples_resolve;     /* and so are the pids of utilisation samples */
    bool lists_everyone;      /* processes in other containers are not left out */
    bool zero_memory_is_junk; /* the module lists 0 for memory that it failed to look up */
    bool shares_with_windows; /* whose desktop holds memory that is never listed */
    bool lists_foreign_pids;  /* some are another namespace's, such as WSLg's */
    bool needs_own_procfs;    /* pids are this namespace's, whatever WARPTOP_PROC_ROOT shows */
    const char *notice;       /* what is hidden, and the cure; NULL when nothing is */
} PidPolicy;

PidPolicy pid_policy_detect(Procfs *procfs, const char *driver_version);

bool kernel_is_wsl(Procfs *procfs);

/* Whether this process is in a PID namespace other than the machine's first. */
bool pid_namespace_is_nested(const Procfs *procfs);
