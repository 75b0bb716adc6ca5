/* Follows the frames of a thread that goes on running, and keeps those that prove to be true. */
#pragma once

#include "probe/stacks/python/frame.h"

enum {
    CONFIRMED_CHAINS = 509 /* a prime, as hashes are reduced by it */
};

typedef ARRAY(PythonFrame) FrameChain; /* innermost first */

typedef struct {
    const PythonRuntime *runtime;
    CodeCache *codes;
    size_t frames_left; /* that it may follow; its user sets this, to bound the work */
    FrameChain chain;   /* the result */
    FrameChain candidate;
    uint64_t confirmed[CONFIRMED_CHAINS]; /* hashes of recent ones */
    PageCache pages;
} Walker;

/* Given the address of a thread's state. The chain is empty where nothing could be confirmed. */
void walker_walk(Walker *walker, Address thread);

void walker_free(Walker *walker);
