/* A table of plain texts, for a terminal or a page. A Grid will not do for both, since it keeps
 * only what the terminal can show. */
#pragma once

#include "base/arena.h"
#include "view/text/line.h"

/* A zeroed one is ready to use. Add the columns, and then the cells row by row. */
typedef struct {
    ARRAY(const char *) titles; /* literals, as for a Grid: "<NAME" or ">PID" */
    ARRAY(const char *) cells;
    Arena text;
} TextTable;

/* NULL ends them. */
void text_table_add_columns(TextTable *table, const char *const *titles);
void text_table_add(TextTable *table, const char *text);

/* Both free the table. */
void text_table_to_page(TextTable *table, Page *page, int width);
void text_table_to_html(TextTable *table, Buffer *out, const char *heading);
