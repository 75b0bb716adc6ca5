/* --fail-if. */
#pragma once

#include "cli/options.h"

#include <jansson.h>

bool limits_check_usage(const Options *options, bool has_two_runs, Error *error);

/* Both say on stderr which conditions hold or cannot be judged, and give the exit code. `before` is
 * NULL where there is one run. */
ErrorKind limits_judge(const Options *options, const json_t *before, const json_t *after);
ErrorKind limits_judge_summary(const Options *options, const Summary *summary);
