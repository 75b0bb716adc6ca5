/* What a file's samples say of its clocks, found with seeks. Flaws in the file are passed over. */
#pragma once

#include "base/common.h"

#define CLOCK_STEP 0.5 /* seconds by which the wall clock and the steady one must disagree */

/* NaN if it has no sample. */
double file_last_uptime(const char *path);

/* The Unix time of its last sample that is no later than `time`; NaN if there is none. */
double file_last_time_until(const char *path, double time);

/* Whether the system's clock lost time between a recording's first sample and its last. */
bool file_clock_goes_back(const char *path);
