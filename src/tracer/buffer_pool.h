/* The buffers that CUPTI borrows to write records in. Threads that launch kernels ask for them, so
 * nothing here waits. Times are readings of system_since_boot. */
#pragma once

#include "tracer/system.h"

enum {
    /* Small, because an unfinished kernel holds back all the records of its buffer. */
    POOL_BUFFER_SIZE = 128 << 10,
    POOL_BUFFER_COUNT = 512,
};

/* Starts zeroed. */
typedef struct {
    uint8_t buffers[POOL_BUFFER_COUNT][POOL_BUFFER_SIZE];
    _Atomic uint64_t lent_at[POOL_BUFFER_COUNT]; /* 0 while it is free */
} BufferPool;

/* NULL if all are lent. */
uint8_t *buffer_pool_lend(BufferPool *pool, uint64_t now);

/* 0 unless that is a buffer which this pool has lent. */
uint64_t buffer_pool_lent_at(BufferPool *pool, const uint8_t *buffer);

void buffer_pool_take_back(BufferPool *pool, uint8_t *buffer);

/* Whether a buffer that was lent before that time has been written in, and is not back. */
bool buffer_pool_awaits_records(BufferPool *pool, uint64_t time);
