#include "probe/stacks/native/memory.h"

#include "base/text.h"
#include "os/io.h"

#include <sys/uio.h>

#define DELETED " (deleted)"

enum {
    LARGEST_MAP = 32 * 1024 * 1024
};

/* "start-end permissions offset device inode path" */
static bool parse_mapping(char *line, Mapping *mapping)
{
    Span range, permissions, offset, device;
    const char *rest = line;
    if (!text_next_token(&rest, " ", &range) || !text_next_token(&rest, " ", &permissions) ||
        !text_next_token(&rest, " ", &offset) || !text_next_token(&rest, " ", &device))
        return false;
    char *cursor;
    mapping->start = strtoull(range.start, &cursor, 16);
    mapping->end = strtoull(cursor + 1, NULL, 16);
    mapping->is_code = memchr(permissions.start, 'x', permissions.length);
    mapping->inode = strtoull(rest, &cursor, 10);

    char *path = cursor + strspn(cursor, " ");
    char *mark = path + strlen(path) - MIN(strlen(path), strlen(DELETED));
    mapping->is_deleted = text_equal(mark, DELETED);
    if (mapping->is_deleted)
        *mark = '\0';
    mapping->path = path;
    return true;
}

int memory_map_read(MemoryMap *map, int procfs, int pid)
{
    char path[32];
    text_format(path, sizeof path, "%d/maps", pid);
    map->mappings.count = 0;
    int failure = io_read_file(procfs, path, &map->text, LARGEST_MAP);
    for (char *rest = failure ? NULL : map->text.data; rest;) {
        Mapping mapping;
        if (parse_mapping(strsep(&rest, "\n"), &mapping))
            ARRAY_ADD(map->mappings, mapping);
    }
    return failure;
}

const Mapping *memory_map_find(const MemoryMap *map, uint64_t address)
{
    ARRAY_EACH (mapping, map->mappings)
        if (address < mapping->end)
            return address >= mapping->start ? mapping : NULL;
    return NULL;
}

void memory_map_free(MemoryMap *map)
{
    ARRAY_FREE(map->mappings);
    buffer_free(&map->text);
}

size_t memory_copy(int pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size};
    struct iovec there = {(void *)address, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t count = process_vm_readv(pid, &here, 1, &there, 1, 0);
    return (size_t)MAX(count, 0);
}
