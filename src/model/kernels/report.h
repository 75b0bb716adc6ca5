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
    double count, seconds;      /* summed, so kernels that overlap each count in full */
    double launches_per_second; /* of the time in which any of the processes was traced */
    double share;               /* of all kernels' seconds, from 0 to 1 */
} KernelLine;

/* One process on one GPU. */
typedef struct {
    const TracedProcess *process;
    Value gpu;
    KernelTotals totals;
    double dropped_count; /* its process's */
    Value age_seconds;
    bool may_lack_work; /* as records were lost or are held back, so that it passes for idle time */
} TraceLine;

typedef struct {
    bool has_trace; /* if not, the figures are unknown and `faulty` says why */
    bool spans_hosts;
    KernelTotals totals;
    bool may_lack_work;
    double seconds; /* in which any line was traced; for recent ones, the longest of their times */
    double dropped_count, late_count;
    Value age_seconds, held_seconds; /* the greatest of any process that has not ended */

    ARRAY(KernelLine) kernels;              /* the longest first */
    ARRAY(TraceLine) traces;                /* by job, rank, host, pid and GPU */
    ARRAY(const TracedProcess *) processes; /* in that order, with those that have no lines */
    ARRAY(const TracedProcess *) faulty;    /* those of them that have a fault */
} KernelReport;

KernelReport kernel_report_make(const KernelProfile *profile, KernelSelection selection);
void kernel_report_free(KernelReport *report);

/* Whether an age of that process, or of one of its lines, is worth telling of. */
bool kernel_report_is_silence(const KernelReport *report, const TracedProcess *process,
                              double age_seconds);
bool trace_line_is_silent(const KernelReport *report, const TraceLine *line);
