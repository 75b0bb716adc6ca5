/* Storage for strings that all end together. They never move. A zeroed arena is ready to use. */
#pragma once

#include "base/common.h"

typedef struct {
    struct ArenaBlock *newest;
} Arena;

/* A NUL-terminated copy of `length` bytes, or NULL when memory runs out. */
char *arena_copy(Arena *arena, const char *bytes, size_t length);

void arena_free(Arena *arena);
