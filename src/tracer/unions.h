/* The unions of one device's intervals, which arrive in any order.
 *
 * A union is one pass over intervals that are sorted by their start. So the latest intervals are
 * kept sorted, with the state of that pass at the start of each block of them. New intervals are
 * merged in, and the pass resumes at the first block that changed. The cost thus follows how far
 * out of order they came, and the result is exact unless one starts before all that are kept. */
#pragma once

#include "base/common.h"
#include "tracer/trace_file.h"

enum {
    UNIONS_WINDOW = 1 << 19,
    UNIONS_BLOCK = 1 << 9,
    UNIONS_MOST_PENDING = 1 << 15,
};

typedef enum {
    WORK_COMPUTE,
    WORK_COMMUNICATION,
    WORK_MEMORY, /* a copy or a memset */
    WORK_KIND_COUNT,
} WorkKind;

#define UNIONS_LAST_TIME (UINT64_MAX >> 2)

typedef struct {
    uint64_t start;
    uint64_t end : 62, kind : 2;
} WorkInterval;

typedef struct {
    uint64_t length, end;
} Coverage;

typedef struct {
    Coverage busy, kernel, of_kind[WORK_KIND_COUNT];
    uint64_t start, short_gaps;
} Sweep;

/* Starts zeroed. Positions count from the first interval ever, and wrap around in the arrays. */
typedef struct {
    uint64_t first, end; /* the positions that are kept */
    uint64_t horizon;    /* the start of the last interval that was let go */
    uint64_t late_count;
    Sweep sweep; /* up to `end` */
    size_t pending_count;
    WorkInterval pending[UNIONS_MOST_PENDING], scratch[UNIONS_MOST_PENDING];
    Sweep before_block[UNIONS_WINDOW / UNIONS_BLOCK];
    WorkInterval sorted[UNIONS_WINDOW];
} Unions;

/* Wants start <= end <= UNIONS_LAST_TIME. */
void unions_add(Unions *unions, WorkKind kind, uint64_t start, uint64_t end);

/* Fills in the device's times, and returns how many intervals are partly or wholly left out. */
uint64_t unions_measure(Unions *unions, TraceDevice *device);
