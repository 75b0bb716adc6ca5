/* Finds the rows that a snapshot's traces have of one process, without a search of them all. */
#pragma once

#include "model/snapshot/keys.h"

/* A zeroed one is empty and ready to use. */
typedef struct {
    const Trace *rows;  /* the snapshot's */
    Index first;        /* by pid_key */
    ARRAY(size_t) next; /* for each row, its process's next, or INDEX_NONE */
} TraceIndex;

/* Valid for as long as the snapshot's traces stay as they are. */
void trace_index_build(TraceIndex *index, const Snapshot *snapshot);

/* These give NULL past the last. A process has a row for each GPU, and more after an exec. */
const Trace *trace_index_first(const TraceIndex *index, const Process *process);
const Trace *trace_index_next(const TraceIndex *index, const Trace *row);

#define EACH_TRACE_OF(row, index, process)                                                         \
    for (const Trace *row = trace_index_first(index, process); row;                                \
         row = trace_index_next(index, row))

void trace_index_free(TraceIndex *index);
