/* The parts of the simulated CUPTI: cupti.c has its functions, cupti_records.c fills NVIDIA's
 * structs, and cupti_buffers.c keeps them until they are delivered. */
#pragma once

#include "libcuda.h"

#include <cupti_activity.h>

/* Aborts, for something that a guest in another's program must never do. */
_Noreturn void sim_forbid(const char *what);

bool sim_is_enabled(CUpti_ActivityKind kind);

extern const SimObserver records_observer;
size_t records_size(CUpti_ActivityKind kind); /* 0 for a kind that is not simulated */

/* New callbacks also get the buffers that earlier ones gave. */
void buffers_register(CUpti_BuffersCallbackRequestFunc requested,
                      CUpti_BuffersCallbackCompleteFunc completed, bool has_worker);
bool buffers_are_registered(void);

/* Copies a record into the calling thread's buffer. One that has `hung_since` is a kernel, and
 * holds its buffer back until buffers_finish. */
void buffers_add(const void *record, uint64_t hung_since);
void buffers_finish(uint64_t end);
void buffers_flush(bool is_forced);

void buffers_drop(size_t count);
size_t buffers_take_dropped(void);
