/* Adds up CUPTI's records into the contents of a trace file. The caller does the locking. */
#pragma once

#include "tracer/cupti_abi.h"
#include "tracer/name_table.h"
#include "tracer/time_check.h"
#include "tracer/unions.h"

/* Room for the largest file. Its parts follow the header without gaps. */
typedef struct {
    TraceHeader header;
    uint8_t rest[TRACE_MOST_DEVICES * sizeof(TraceDevice) +
                 TRACE_MOST_KERNELS * sizeof(TraceKernel) + TRACE_MOST_NAME_BYTES];
} TraceImage;

typedef struct {
    uint8_t *bytes;
    size_t size;
    int (*next_record)(uint8_t *bytes, size_t size, ActivityRecord **record);
    Delivery delivery;
    uint64_t delivered_at; /* as in TraceDevice */
} RecordBuffer;

/* Starts zeroed. */
typedef struct {
    uint64_t dropped_count;
    TimeCheck time_check;
    TraceDevice devices[TRACE_MOST_DEVICES];
    Unions *unions[TRACE_MOST_DEVICES]; /* NULL until the device has done some work */
    NameTable names;
} TraceTotals;

/* Returns TRACE_BAD_TIMES or TRACE_NO_RESOURCES if tracing should stop. */
TraceFault trace_totals_add(TraceTotals *totals, const RecordBuffer *buffer);

/* Fills in the header's counts and all that follows it, and returns the size of the file. */
size_t trace_totals_write(TraceTotals *totals, TraceImage *image);
