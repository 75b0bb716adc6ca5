/* What a profile says of some of its processes, summed and sorted for showing. It borrows from the
 * profile, and lasts until that changes. */
#pragma once

#include "model/kernels/profile.h"

typedef struct {
    bool is_recent; /* the last 5 to 10 traced seconds, rather than each whole trace */
    bool (*takes)(const TracedProcess *process, const void *context); /* NULL takes all */
    const void *context;
} KernelSelection;

/* One name, over all the processes. */
typedef struct {
    const char *name;
    double count, seconds; /* summed, so kernels that overlap each count in full */
    double launches_per_second;
    double share; /* of all kernels' seconds, from 0 to 1 */
} KernelLine;

/* One process on one GPU. */
typedef struct {
    const TracedProcess *process;
    Value gpu;
    KernelTotals totals;
    double dropped_count; /* its process's; with any, idle time may be work that was lost */
} TraceLine;

typedef struct {
    bool has_trace; /* if not, the figures are unknown and `faulty` says why */
    bool spans_hosts;
    KernelTotals totals;
    double seconds; /* the longest traced time of any line */
    double dropped_count, late_count;
    Value age_seconds; /* the greatest of any process that has not ended */

    ARRAY(KernelLine) kernels;              /* the longest first */
    ARRAY(TraceLine) traces;                /* by job, rank, host, pid and GPU */
    ARRAY(const TracedProcess *) processes; /* in that order, with those that have no lines */
    ARRAY(const TracedProcess *) faulty;    /* those of them that have a fault */
} KernelReport;

KernelReport kernel_report_make(const KernelProfile *profile, KernelSelection selection);
void kernel_report_free(KernelReport *report);
