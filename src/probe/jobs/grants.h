/* The GPUs that a scheduler gave to a job on this host, as a process's environment tells. */
#pragma once

#include "probe/jobs/attribution.h"

enum {
    GRANT_MOST_NUMBERS = 64
};

typedef struct {
    char job_id[96];
    ScheduledJob job;
    uint64_t numbers; /* bit N for the scheduler's GPU N, which no device cgroup changes */
    bool are_minors;  /* those are known to be the N of /dev/nvidiaN */
    char uuids[1024]; /* of GPUs or MIG instances, with commas; in place of numbers */
} Grant;

/* False if the process is in no scheduler's job. The job may have no GPUs. */
bool grant_read(Grant *grant, const JobEvidence *evidence);

static inline bool grant_has_gpus(const Grant *grant)
{
    return grant->numbers || grant->uuids[0];
}
