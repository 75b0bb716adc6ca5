#include "tracer/buffer_pool.h"

/* The first free one is taken, so that the pages of the later ones are seldom touched. */
uint8_t *buffer_pool_lend(BufferPool *pool, uint64_t now)
{
    for (size_t i = 0; i < POOL_BUFFER_COUNT; i++) {
        uint64_t never = 0;
        if (!pool->lent_at[i] && atomic_compare_exchange_strong(&pool->lent_at[i], &never, now))
            return pool->buffers[i];
    }
    return NULL;
}

static size_t offset_of(const BufferPool *pool, const uint8_t *buffer)
{
    return (uintptr_t)buffer - (uintptr_t)pool->buffers;
}

uint64_t buffer_pool_lent_at(BufferPool *pool, const uint8_t *buffer)
{
    size_t offset = offset_of(pool, buffer);
    if (offset >= sizeof pool->buffers || offset % POOL_BUFFER_SIZE != 0)
        return 0;
    return pool->lent_at[offset / POOL_BUFFER_SIZE];
}

void buffer_pool_take_back(BufferPool *pool, uint8_t *buffer)
{
    buffer[0] = 0; /* a record starts with its kind, which is not 0 */
    pool->lent_at[offset_of(pool, buffer) / POOL_BUFFER_SIZE] = 0;
}

bool buffer_pool_awaits_records(BufferPool *pool, uint64_t time)
{
    for (size_t i = 0; i < POOL_BUFFER_COUNT; i++) {
        uint64_t lent_at = pool->lent_at[i];
        if (lent_at && lent_at < time && pool->buffers[i][0])
            return true;
    }
    return false;
}
