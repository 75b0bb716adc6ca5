/* Traces a command's kernels. Whatever goes wrong, the command runs, and the user is told why there
 * is no trace: once on stderr, and in the snapshots. */
#pragma once

#include "probe/kernels/reader.h"

/* A zeroed one is off. */
typedef struct {
    bool is_on, has_warned, has_seen_process;
    TraceFolder folder;
    TraceReader reader;
    Error obstacle;        /* to any trace at all */
    double began, list_at; /* monotonic; the latter is when kernels are next listed by name */
} Tracing;

/* Call it before the command starts, as it sets the environment. */
void tracing_start(Tracing *tracing);

/* Adds the traces. The last snapshot has every kernel, or says why there are none. */
void tracing_describe(Tracing *tracing, Snapshot *snapshot, bool is_last);

/* Removes the files. A process that outlives the command is then no longer traced. */
void tracing_stop(Tracing *tracing);
