/* Recognises the workers of Ray and Dask, and Jupyter's kernels, which have no ranks. */
#pragma once

#include "probe/jobs/attribution.h"

/* Names the task, and the job too unless the subject is a rank of a launcher. */
void workers_recognise(const JobSubject *subject, Attribution *attribution);

bool workers_is_ray_title(const char *command);
