/* What the paths in /proc/PID/cgroup say about a process. Anyone may read that file. */
#pragma once

/* Empty strings and NULLs stand for what is not there. */
typedef struct {
    const char *scheduler; /* "slurm", "pbs" or "lsf" */
    char job[48];
    char step[16];
    const char *runtime;
    char container[65];
    char pod[37];
} Cgroup;

void cgroup_parse(const char *text, Cgroup *cgroup);
