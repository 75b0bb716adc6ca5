/* The names of a process's container and pod, as far as /proc gives them. No runtime is asked. */
#pragma once

#include "probe/jobs/attribution.h"

/* The kubelet mounts a file from a folder that has the container's name. `mounts` is the text of
 * /proc/PID/mountinfo, which anyone may read. */
void container_names_read_mounts(JobEvidence *evidence, const char *mounts);

/* Texts are borrowed from the evidence. */
void container_names_describe(const JobEvidence *evidence, Process *process);
