/* CPython's three formats for the lines of a code object's instructions. */
#pragma once

#include "base/common.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
    int first_line;
} LineTable;

/* The line of the instruction at this index, or 0 if it has none. Each instruction has 2 bytes. */
int line_table_find(const LineTable *table, int minor, int64_t index);
