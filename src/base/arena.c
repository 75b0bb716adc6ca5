#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 8192
};

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t used, size;
    char bytes[];
} ArenaBlock;

char *arena_copy(Arena *arena, const char *bytes, size_t length)
{
    ArenaBlock *block = arena->newest;
    if (!block || block->size - block->used <= length) {
        size_t size = MAX(length + 1, BLOCK_BYTES);
        block = malloc(sizeof *block + size);
        if (!block)
            return NULL;
        *block = (ArenaBlock){.older = arena->newest, .size = size};
        arena->newest = block;
    }
    char *copy = memcpy(block->bytes + block->used, bytes, length);
    copy[length] = '\0';
    block->used += length + 1;
    return copy;
}

void arena_free(Arena *arena)
{
    while (arena->newest) {
        ArenaBlock *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
