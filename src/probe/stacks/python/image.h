/* A 64-bit ELF object as a process has loaded it. Its file is never opened, so that may be in a
 * container, deleted or replaced. */
#pragma once

#include "probe/stacks/python/memory.h"

typedef struct {
    int memory;
    Address bias;                           /* what the loader added to its addresses */
    Address symbols, names, gnu_hash, hash; /* dynamic tables; one of the hashes may be 0 */
    Address bss;
    uint64_t bss_size;
} Image;

/* The program itself, given where its program headers are. */
bool image_open_program(Image *image, int memory, Address headers, size_t count);

/* Any object, given where the start of its file is mapped. */
bool image_open_mapped(Image *image, int memory, Address start);

/* The address of a symbol that it exports, or 0. */
Address image_find(const Image *image, const char *name);
