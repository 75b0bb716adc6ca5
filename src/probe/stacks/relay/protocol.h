/* What is said on that socket: a request, then its reply, in turns. Both ends are on one machine,
 * so numbers are in its byte order, but they may be different releases. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "probe/stacks/stacks.h"

enum {
    RELAY_VERSION = 1,
    RELAY_LONGEST_TEXT = 1024,
    RELAY_LARGEST_REPLY = STACK_MOST_THREADS * STACK_MOST_FRAMES * (2 * RELAY_LONGEST_TEXT + 16),
};

/* Every version keeps these two as they are. */
typedef struct {
    int32_t version;
    int32_t pid; /* as the server numbers it */
    int32_t native;
} RelayRequest;

typedef struct {
    int32_t version;
    uint32_t size; /* of the body that follows */
} RelayHeader;

/* These replace `reply` with a header and a body. */
void relay_write_stacks(Buffer *reply, const ProcessStacks *stacks);
void relay_write_failure(Buffer *reply, const Error *error);

/* Gives what a body holds, trusting none of it. The frames' texts point into it. */
bool relay_parse_body(const char *body, size_t size, ProcessStacks *stacks, Error *error);
