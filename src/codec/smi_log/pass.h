/* One pass of a survey over a log's rows, and what it has seen of them. */
#pragma once

#include "codec/smi_log/rows.h"
#include "codec/smi_log/spacing.h"

typedef struct {
    Spacing spacing, of_tables; /* a job may print tables beside its logger's rows */

    /* Of the row that began its latest moment, where that took its time from another line. */
    double borrowed_at;
    size_t stamp_line;
    int pid;
    bool has_borrowed;
} PassSeries;

/* Starts zeroed. Counts are of the rows that make samples, and not of the processes beside GPUs. */
typedef struct {
    LogRows rows;
    ARRAY(PassSeries) series;
    MetricGroups groups;
    bool has_process_use;
    bool meets_repeated_hour; /* in which summer time ends */
    int64_t quarter_hour;     /* that was last tried for that */
    size_t count;
    size_t reused_times;       /* samples that took the same line's time as the one before */
    size_t turns, last_series; /* how often the series changed from one row to the next */

    /* Of the GPUs' rows that name none. */
    size_t nameless, blocks, longest_block;
    double block_seconds, block_start;
} LogPass;

/* Replaces any earlier pass. */
bool log_pass_run(LogPass *pass, Lines *lines, const LogPlan *plan, bool keeps_file_order,
                  Error *error);

/* An empty one for a series that has none. */
const Spacing *log_pass_spacing(const LogPass *pass, size_t series);

void log_pass_free(LogPass *pass);
