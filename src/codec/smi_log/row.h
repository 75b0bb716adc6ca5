/* What one line of a log says about a GPU, or about a process on one. */
#pragma once

#include "codec/smi_log/times.h"
#include "model/schema/metric.h"

typedef enum {
    ROW_GPU,
    ROW_PROCESS, /* without a pid it says that the GPU has none */
    ROW_LISTING, /* a table's processes begin, so its GPUs have no others */
    ROW_LOSS,    /* nvidia-smi's message that a GPU is lost */
} RowKind;

typedef struct {
    const Metric *metric; /* of a GPU or of a process */
    Value value;
} RowValue;

enum {
    ROW_MOST_VALUES = 96
};

typedef struct {
    RowKind kind;
    size_t line;
    LogTime time;
    bool borrows_time; /* from its prefix, from a row before it, or from `stamp_line`, such as
                          date's */
    size_t stamp_line;
    bool is_of_table;
    size_t header;   /* how many have come before it */
    size_t position; /* among the rows since its header or that line, from 0 */

    /* Set by series.h and placing.h. */
    bool leads; /* it makes a sample, as a process does only in a log without GPUs' rows */
    size_t series;
    double at; /* seconds, on a line of time on which no clock is set back */

    size_t count;
    RowValue *values; /* with room for ROW_MOST_VALUES, unless it is a copy */
} Row;

/* A known value is kept. A text is borrowed. */
void row_set(Row *row, const Metric *metric, Value value);
Value row_get(const Row *row, const Metric *metric);

/* Gives a record of this scope the values that it lacks. */
void row_fill(const Row *row, const Scope *scope, void *record);

/* Of its values. */
uint64_t row_hash(const Row *row);

/* In one block with its texts, which the caller frees. NULL when memory runs out. */
Row *row_copy(const Row *row);
size_t row_copy_size(const Row *row);
