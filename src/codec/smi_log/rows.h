/* One pass over a log's rows, in the order of the file or in that of their times. */
#pragma once

#include "codec/recording/lines.h"
#include "codec/smi_log/parser.h"
#include "codec/smi_log/series.h"

enum {
    LOG_MOST_HELD_BYTES = 256 << 20 /* of rows that wait for earlier ones */
};

/* Of the latest row of a series that was given out. */
typedef struct {
    double at;
    uint64_t hash;
    size_t line;
} RowTrace;

typedef struct {
    Lines *lines;
    LogPlan plan; /* which borrows its header */
    bool keeps_file_order;

    Flaws flaws;
    LogParser parser;
    SeriesTable table;
    size_t with_clock[TIME_KINDS]; /* how many rows have each, of those that lead a sample */
    double latest, lateness;       /* as in LogPlan, so far */

    bool has_ended;
    Row current;
    ARRAY(Row *) held; /* a heap, with the earliest first */
    size_t held_bytes, read_bytes;
    Row *given;
    ARRAY(RowTrace) traces;
} LogRows;

/* Goes to the start of the file. `rows` is zeroed, or is in the middle of an earlier pass. */
void log_rows_start(LogRows *rows, Lines *lines, const LogPlan *plan, bool keeps_file_order);

/* It lasts until the next call. NULL at the end, and on an error, which is then set. */
const Row *log_rows_next(LogRows *rows, Error *error);

void log_rows_free(LogRows *rows);
