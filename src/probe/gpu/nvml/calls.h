/* How NVML is called: noting when it last answered, and keeping apart what must not overlap. */
#pragma once

#include "probe/gpu/nvml/abi.h"

#include <stdbool.h>

#define NV_CALL(function, ...)                                                                     \
    ((function) ? nv_note_answer((function)(__VA_ARGS__)) : NV_NO_FUNCTION)

/* Returns `result`. */
NvResult nv_note_answer(NvResult result);

/* The monotonic time at which a call last returned, on any thread; 0 before the first. It tells a
 * driver that is slow from one that hangs. */
double nv_last_answer_time(void);

/* GPM samples crash, and field reads give wrong values, when two are under way at once, even on
 * different GPUs. They are made between these two calls.
 *
 * Entering fails once the thread that is inside has been there for half of `timeout`, in seconds.
 * A GPU that hangs there then costs the others those readings, and none of the rest. */
bool nv_exclusive_enter(double timeout);
void nv_exclusive_leave(void);

/* Reads fields in that way. Gives NV_NOT_ASKED if it could not enter. */
NvResult nv_fields_read(const Nvml *api, NvDevice device, NvField *fields, int count,
                        double timeout);
