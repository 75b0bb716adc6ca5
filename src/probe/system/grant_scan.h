/* Finds the processes of schedulers' jobs that were given GPUs, wherever they are. It reads
 * environments, so it must not run on a thread that matters. */
#pragma once

#include "base/array.h"
#include "base/index.h"
#include "probe/jobs/grants.h"
#include "probe/system/procfs.h"

typedef struct {
    int pid;
    double start_ticks;
    Grant grant;
} Grantee;

typedef ARRAY(Grantee) Grantees;

typedef struct {
    int pid;
    uint64_t inode;       /* of its folder, which is another when the pid is reused */
    double due_at;        /* seconds since boot at which it is read again */
    double stack_address; /* these two change when it executes a program */
    uint64_t name;
    Grantee *grantee; /* its own; NULL for most */
} ScannedProcess;

/* Starts zeroed but for the first three members, and lasts as long as the sampler. */
typedef struct {
    int procfs_root;
    double ticks_per_second;
    double since_boot; /* set before each scan */

    Grantees grantees; /* the result, the oldest first */
    ARRAY(ScannedProcess) known, fresh;
    Index index; /* of the known */
} GrantScan;

void grant_scan_run(GrantScan *scan);

/* This very process's job. */
bool grant_read_own(Grant *grant, Procfs *procfs);
