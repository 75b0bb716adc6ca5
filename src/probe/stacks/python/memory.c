#include "probe/stacks/python/memory.h"

#include <unistd.h>

size_t memory_read_some(int memory, Address address, void *bytes, size_t size)
{
    ssize_t count = pread(memory, bytes, size, (off_t)address);
    return (size_t)MAX(count, 0);
}

bool memory_read(int memory, Address address, void *bytes, size_t size)
{
    return memory_read_some(memory, address, bytes, size) == size;
}

uint64_t memory_word(int memory, Address address)
{
    uint64_t word;
    return memory_read(memory, address, &word, sizeof word) ? word : 0;
}

static const uint8_t *page_at(PageCache *cache, Address address)
{
    for (size_t i = 0; i < MIN(cache->count, CACHED_PAGES); i++)
        if (cache->addresses[i] == address)
            return cache->pages[i];

    size_t slot = cache->count % CACHED_PAGES;
    if (!memory_read(cache->memory, address, cache->pages[slot], CACHED_PAGE_SIZE))
        return NULL;
    cache->addresses[slot] = address;
    cache->count++;
    return cache->pages[slot];
}

bool page_cache_read(PageCache *cache, Address address, void *bytes, size_t size)
{
    size_t offset = address % CACHED_PAGE_SIZE;
    if (offset + size > CACHED_PAGE_SIZE)
        return memory_read(cache->memory, address, bytes, size);
    const uint8_t *page = page_at(cache, address - offset);
    if (page)
        memcpy(bytes, page + offset, size);
    return page;
}

void page_cache_clear(PageCache *cache)
{
    cache->count = 0;
}

bool page_cache_joins(Address a, Address b, size_t size)
{
    return MIN(a, b) / CACHED_PAGE_SIZE == (MAX(a, b) + size - 1) / CACHED_PAGE_SIZE;
}
