/* One frame of any version, as it was when it was read. */
#pragma once

#include "probe/stacks/python/code.h"

typedef struct {
    Address address, previous, code, globals;
    uint64_t position; /* of its instruction, in the version's own terms */
    uint32_t thread_copy;
    bool is_entry; /* has no code, and marks where C called Python */
    bool is_generator;
    bool is_running; /* proves that it has not returned; from 3.11 to 3.13 most callers lack it */
    uint8_t repeats; /* how often it was found again, under the same callers */
} PythonFrame;

bool python_frame_read(PythonFrame *frame, const PythonLayout *layout, PageCache *pages,
                       Address address);

/* The frame that a thread's state points to now, or 0. */
Address python_frame_current(const PythonRuntime *runtime, Address thread);

/* Gives the index of its instruction, which is -1 before the first. False if that is not in the
 * code, as when the frame was read while another took its place. */
bool python_frame_locate(const PythonFrame *frame, const PythonRuntime *runtime, const Code *code,
                         int64_t *index);
