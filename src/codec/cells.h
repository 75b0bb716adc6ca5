/* Splits a line of a table as people and spreadsheets write them. */
#pragma once

#include "base/text.h"

enum {
    MOST_CELLS = 512
};

typedef struct {
    char *items[MOST_CELLS]; /* trimmed and unquoted, within the line that was split */
    size_t count;
} Cells;

/* A `separator` of ' ' stands for any run of blanks. The last of `most` cells has all the rest. */
void cells_split(Cells *cells, char *line, char separator, size_t most);

/* Keeps only a text's letters, in lower case, digits, % and /, so that "[MiB]" is "mib". */
void cell_simplify(char *simple, size_t size, const char *text);
