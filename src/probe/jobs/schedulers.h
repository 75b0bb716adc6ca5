/* Slurm, PBS and LSF, whose job names the work whatever launched it. */
#pragma once

#include "probe/jobs/attribution.h"

/* sbatch gives its script a rank and a task count, though the script is not one of the tasks. */
bool schedulers_is_batch_script(const JobSubject *subject);

/* Where the process is in a scheduler's job, makes that the attribution's job. */
void schedulers_name_job(const JobSubject *subject, Attribution *attribution);
