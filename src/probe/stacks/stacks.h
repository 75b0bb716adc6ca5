/* Where the threads of one process were at one moment. */
#pragma once

#include "base/array.h"

enum {
    STACK_MOST_FRAMES = 128, /* of one thread; a deeper stack loses its middle */
    STACK_MOST_THREADS = 64,
};

/* Texts are as the process had them, not yet cleaned. They belong to the reader that gave them, and
 * last until its next read. */
typedef struct {
    const char *function; /* qualified where that is known, such as "Tensor.backward" */
    const char *file;     /* the source; for native code without lines, the object */
    int line;             /* 0 where it is unknown */
    bool is_library;      /* as opposed to the user's own code */
} ThreadFrame;

typedef struct {
    int thread_id; /* as this /proc numbers it; 0 where that is unknown */
    bool is_main;
    size_t first, count; /* among the frames, innermost first */
} ThreadStack;

/* A zeroed one is empty and ready to use. Threads without frames are left out. */
typedef struct {
    ARRAY(ThreadStack) threads;
    ARRAY(ThreadFrame) frames;
} ProcessStacks;

static inline void process_stacks_clear(ProcessStacks *stacks)
{
    stacks->threads.count = stacks->frames.count = 0;
}

static inline void process_stacks_free(ProcessStacks *stacks)
{
    ARRAY_FREE(stacks->threads);
    ARRAY_FREE(stacks->frames);
}
