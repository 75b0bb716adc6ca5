/* The names by which people ask for a job: warptop's own, and those that schedulers print. */
#pragma once

#include "base/text.h"
#include "model/schema/records.h"

/* With its pid, this is the id of a GPU process that is in no job. */
#define LONE_JOB_PREFIX "pid:"

/* Takes the next name from a list with commas, which may also stand within brackets. */
bool job_names_next(const char **cursor, Span *name);

/* Whether the name means the process's job, or an array or step that the process is part of. */
bool job_name_matches(Span name, const Process *process);
