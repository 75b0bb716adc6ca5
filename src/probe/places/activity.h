/* Tells from the names in a stack what its thread is doing. */
#pragma once

#include "model/schema/records.h"
#include "probe/stacks/stacks.h"

typedef struct {
    Activity activity;
    const ThreadFrame *call; /* the library function that says so; NULL if none does */
} ActivityMatch;

/* Frames are innermost first. The first `library_count` of them are below the user's own line. */
ActivityMatch activity_recognise(const ThreadFrame *frames, size_t count, size_t library_count);

/* A function's name without its class or namespace. */
const char *frame_bare_name(const ThreadFrame *frame);
