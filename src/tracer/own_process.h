/* What the tracer needs to know of the process that it is a guest in. */
#pragma once

#include "base/common.h"
#include "tracer/trace_file.h"

/* Fills in who it is. What /proc does not tell stays 0. */
void own_process_describe(TraceHeader *header);

/* Whether the main thread has ended, and no more than that many others are left. */
bool own_process_is_down_to(unsigned thread_count);
