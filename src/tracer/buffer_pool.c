#include "tracer/buffer_pool.h"

#include "tracer/cupti_abi.h"

#include <stdlib.h>

#define FILL_TIME (100 * MILLISECOND)

enum {
    MOST_LIMITED = POOL_BUFFER_COUNT / 8, /* with more out, small batches might use up the pool */
    AMPLE_RECORDS = 2048,                 /* more than a buffer holds */
};

static size_t next_limit(Pace *pace, uint64_t now)
{
    uint64_t elapsed = now - atomic_exchange(&pace->asked_at, now);
    uint64_t limit = pace->most_records * FILL_TIME / MAX(elapsed, FILL_TIME / 2);
    limit = CLAMP(limit, 1, AMPLE_RECORDS);
    pace->most_records = limit;
    return limit;
}

/* The first free one is taken, so that the later ones are seldom allocated. */
uint8_t *buffer_pool_lend(BufferPool *pool, pid_t thread, uint64_t now, size_t *most_records)
{
    size_t limit = next_limit(&pool->paces[thread % COUNT_OF(pool->paces)], now);
    TABLE_EACH (loan, pool->loans) {
        uint64_t never = 0;
        if (loan->lent_at || !atomic_compare_exchange_strong(&loan->lent_at, &never, now))
            continue;
        uint8_t *buffer = loan->buffer ? loan->buffer : calloc(1, POOL_BUFFER_SIZE);
        loan->buffer = buffer;
        loan->lent_at = buffer ? now : 0;
        *most_records = limit < AMPLE_RECORDS && loan - pool->loans < MOST_LIMITED ? limit : 0;
        return buffer;
    }
    return NULL;
}

Loan *buffer_pool_find(BufferPool *pool, const uint8_t *buffer)
{
    TABLE_EACH (loan, pool->loans)
        if (buffer && loan->buffer == buffer && loan->lent_at)
            return loan;
    return NULL;
}

void buffer_pool_take_back(Loan *loan)
{
    ((ActivityRecord *)loan->buffer)->kind = 0; /* which no record has */
    loan->lent_at = 0;
}

uint64_t buffer_pool_awaited_since(BufferPool *pool, uint64_t time)
{
    uint64_t earliest = 0;
    TABLE_EACH (loan, pool->loans) {
        uint64_t lent_at = loan->lent_at, since = loan->awaited_since;
        const ActivityRecord *first = (const ActivityRecord *)loan->buffer;
        if (!lent_at || lent_at >= time || !first || system_is_zero(&first->kind))
            continue;
        if (since < lent_at) /* it is 0, or is left from the last loan */
            loan->awaited_since = since = time;
        earliest = earliest ? MIN(earliest, since) : since;
    }
    return earliest;
}
