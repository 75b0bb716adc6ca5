/* Follows the frames of a thread that goes on running, and keeps those that prove to be true. */
#pragma once

#include "probe/stacks/python/frame.h"

typedef ARRAY(PythonFrame) FrameChain; /* innermost first */

typedef struct {
    const PythonRuntime *runtime;
    CodeCache *codes;
    size_t frames_left; /* bounds the work, and so ends a chain that is a cycle; its user sets it */
    FrameChain chain;   /* the result */
    FrameChain candidate;
    PageCache pages;
} Walker;

/* Given the address of a thread's state. The chain is empty where nothing could be confirmed. */
void walker_walk(Walker *walker, Address thread);

void walker_free(Walker *walker);
