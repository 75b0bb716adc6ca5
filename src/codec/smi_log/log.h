/* Turns the lines of `nvidia-smi dmon` and `nvidia-smi --query-gpu --format=csv` into snapshots. */
#pragma once

#include "base/error.h"
#include "codec/smi_log/cells.h"
#include "model/snapshot/snapshot.h"

typedef struct {
    const Metric *metric; /* NULL for a column that is not read */
    char title[40], unit[8];
} SmiColumn;

/* Starts zeroed but for `forced_interval`. */
typedef struct {
    double forced_interval; /* above 0, the rows are this far apart, whatever times they give */

    bool has_header, is_dmon, names_gpus;
    char separator;
    SmiColumn columns[SMI_MOST_CELLS];
    size_t column_count;
    int date_column, time_column; /* -1 where there is none */

    Snapshot gathering; /* the rows of one moment */
    size_t samples, bursts;
    double last_time, uptime, last_step;
    Snapshot seen; /* the GPUs so far, in order, for logs that have no index */
} SmiLog;

typedef enum {
    SMI_NOTHING,
    SMI_SAMPLE,
    SMI_FOREIGN,
    SMI_FAILED
} SmiResult;

/* A sample is complete when the next begins, or at the end, for which `line` is NULL. SMI_FOREIGN
 * is a line that is neither a header nor a row. On SMI_FAILED the error says why, but not where. */
SmiResult smi_log_parse_line(SmiLog *log, char *line, Snapshot *snapshot, Error *error);

/* For a last line without its ending, which may have been cut short. */
bool smi_log_row_is_whole(const SmiLog *log, const char *line);

/* Starts afresh, and frees its memory. */
void smi_log_reset(SmiLog *log);
