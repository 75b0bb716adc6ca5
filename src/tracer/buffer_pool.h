/* The buffers that CUPTI borrows to write records in. Threads that launch kernels ask for them, so
 * nothing here waits for the tracer's own threads. Times are readings of system_since_boot.
 *
 * A profiler that takes CUPTI over gets the buffers that are out, and may free them. So each comes
 * from malloc, and is not read directly while it is lent. */
#pragma once

#include "tracer/system.h"

enum {
    POOL_BUFFER_SIZE = 128 << 10,
    POOL_BUFFER_COUNT = 512,
};

typedef struct {
    uint8_t *_Atomic buffer;        /* NULL until it is first lent */
    _Atomic uint64_t lent_at;       /* 0 while it is free */
    _Atomic uint64_t awaited_since; /* when it was first seen out with records */
} Loan;

/* How fast a thread fills buffers. Threads that share one only get less fitting limits. */
typedef struct {
    _Atomic uint64_t asked_at, most_records;
} Pace;

/* Starts zeroed. */
typedef struct {
    Loan loans[POOL_BUFFER_COUNT];
    Pace paces[64];
} BufferPool;

/* NULL if all are lent. While the GPU has work queued, CUPTI returns a buffer only once it is full,
 * so `most_records` is set to about a tenth of a second's worth; 0 means no limit. */
uint8_t *buffer_pool_lend(BufferPool *pool, pid_t thread, uint64_t now, size_t *most_records);

/* NULL unless that is a buffer which this pool has lent. */
Loan *buffer_pool_find(BufferPool *pool, const uint8_t *buffer);

void buffer_pool_take_back(Loan *loan);

/* Looks at the buffers that were lent before that time, have records and are not back. Returns the
 * earliest time for which one of them was so, or 0 if there is none. */
uint64_t buffer_pool_awaited_since(BufferPool *pool, uint64_t time);
