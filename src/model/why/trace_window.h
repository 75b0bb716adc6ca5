/* What the traces of a launch's ranks have gained while an inquiry watched. */
#pragma once

#include "model/kernels/totals.h"
#include "model/progress/signs.h"

typedef struct {
    KernelTotals totals;
    double dropped_count, late_count;
    double time; /* the inquiry's seconds */
} TraceReading;

/* One process on one GPU. */
typedef struct {
    Key key;
    TraceReading first, next_first, latest;
} WatchedTrace;

/* Starts zeroed. */
typedef struct {
    ARRAY(WatchedTrace) traces;
    Index positions;
    TraceIndex latest_rows; /* of the snapshot that was added last */
} TraceWindow;

void trace_window_add(TraceWindow *window, const Snapshot *snapshot, double time);

/* Forgets what came before the last call of this. */
void trace_window_advance(TraceWindow *window);

void trace_window_free(TraceWindow *window);

typedef struct {
    const Process *process;
    KernelTotals totals;
} TracedRank;

typedef struct {
    ARRAY(TracedRank) ranks; /* those whose traces are fresh, whole and long enough */
    KernelTotals totals;     /* of those */
    double seconds;          /* the longest traced time of any of their GPUs */
    Buffer caveat;           /* why other ranks are left out; empty if none is, or none is traced */
} LaunchTrace;

/* The launch is in the snapshot that was added last, which must be as it was. */
LaunchTrace trace_window_measure(const TraceWindow *window, const Launch *launch);

/* Whether any rank has a trace, usable or not. */
bool launch_trace_exists(const LaunchTrace *trace);
void launch_trace_free(LaunchTrace *trace);
