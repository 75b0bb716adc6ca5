/* What a comparison's text and its page share. */
#pragma once

#include "codec/comparison.h"
#include "view/report/figures.h"
#include "view/report/text_table.h"

enum {
    COMPARISON_MOST_TABLES = 4
};

typedef struct {
    const char *heading;
    TextTable table;
    size_t left_out; /* rows */
} ComparisonTable;

/* Fills zeroed tables, and returns how many. The caller frees them by showing them. */
size_t comparison_tables(const Comparison *comparison, size_t most_rows, int name_width,
                         ComparisonTable tables[COMPARISON_MOST_TABLES]);

/* Such as "before.jsonl.gz: python train.py, 2026-12-25 14:05, exit code 0". */
Worded comparison_describe_run(const Comparison *comparison, Side side);

/* What a reader must know to trust it, as sentences that each end in a newline. */
void comparison_add_caveats(Buffer *out, const Comparison *comparison);
