/* Another process's memory, through a descriptor of its /proc/PID/mem. */
#pragma once

#include "base/common.h"

#include <string.h>

typedef uint64_t Address;

/* Returns how many bytes there were before the first that cannot be read. */
size_t memory_read_some(int memory, Address address, void *bytes, size_t size);

bool memory_read(int memory, Address address, void *bytes, size_t size);

/* 0 where it cannot be read. */
uint64_t memory_word(int memory, Address address);

/* These take a member from the copy of a struct. */
static inline uint64_t word_at(const uint8_t *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

static inline int32_t int_at(const uint8_t *bytes, size_t offset)
{
    int32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}

enum {
    CACHED_PAGE_SIZE = 4096, /* the kernel's pages are a multiple of it */
    CACHED_PAGES = 12,
};

/* Saves system calls, and shows all that lies on one page as it was at nearly one moment. */
typedef struct {
    int memory;
    size_t count; /* of copies made since it was cleared; the newest are kept */
    Address addresses[CACHED_PAGES];
    uint8_t pages[CACHED_PAGES][CACHED_PAGE_SIZE];
} PageCache;

bool page_cache_read(PageCache *cache, Address address, void *bytes, size_t size);
void page_cache_clear(PageCache *cache);

/* Whether two structs of this size come from the same copy, if one is read after the other. */
bool page_cache_joins(Address a, Address b, size_t size);
