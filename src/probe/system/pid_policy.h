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
    bool reads_other_procfs;  /* another driver needs that, so no pid of this one's resolves */

    /* What is hidden, the cure, and both as one text; NULL when nothing is. */
    const char *hidden, *cure, *notice;
} PidPolicy;

#define PID_NOTICE(what, how) .hidden = (what), .cure = (how), .notice = what ". " how

/* Sets the policy, and returns true, if a driver gives a container pids of its own namespace. */
typedef bool ContainerPids(Procfs *procfs, const char *driver_version, PidPolicy *policy);

/* `in_container` is NULL for a driver that always gives the host's pids. */
PidPolicy pid_policy_detect(Procfs *procfs, ContainerPids *in_container,
                            const char *driver_version);

/* What is left of a policy where processes are read from another /proc than its own. */
PidPolicy pid_policy_of_other_procfs(PidPolicy policy);

bool procfs_shows_whole_machine(Procfs *procfs);

bool kernel_is_wsl(Procfs *procfs);

/* Whether this process is in a PID namespace other than the machine's first. */
bool pid_namespace_is_nested(const Procfs *procfs);
