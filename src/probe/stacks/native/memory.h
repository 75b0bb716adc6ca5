/* A process's address space: what is mapped, and what it holds. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef struct {
    uint64_t start, end, inode;
    const char *path; /* empty for anonymous memory */
    bool is_code;
    bool is_deleted; /* the path now names another file, or none */
} Mapping;

/* A zeroed one is empty and ready to use. */
typedef struct {
    ARRAY(Mapping) mappings; /* lowest first */
    Buffer text;             /* holds the paths */
} MemoryMap;

/* Returns 0 or an errno value. `procfs` is a descriptor of /proc. */
int memory_map_read(MemoryMap *map, int procfs, int pid);

/* The mapping that holds an address, or NULL. */
const Mapping *memory_map_find(const MemoryMap *map, uint64_t address);

void memory_map_free(MemoryMap *map);

/* Returns how many bytes came before the first unreadable page; 0 with errno set if none did. */
size_t memory_copy(int pid, uint64_t address, void *bytes, size_t size);
