/* The few variables of a process's environment that attribution reads. No other is kept. */
#pragma once

#include "base/buffer.h"

/* `entries` is as /proc/PID/environ gives it: NAME=VALUE strings that each end in a NUL. */
void job_environment_keep(Buffer *kept, const char *entries, size_t size);

/* NULL when the variable is not set, or `name` is NULL. */
const char *job_environment_get(const Buffer *kept, const char *name);
