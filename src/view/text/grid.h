/* Lines up cells in columns that are as wide as their contents. */
#pragma once

#include "view/text/line.h"

typedef enum {
    ALIGN_LEFT,
    ALIGN_RIGHT
} Align;

typedef struct {
    Align align;
    int width; /* starts as the least, and grows in grid_measure */
} GridColumn;

/* Starts zeroed but for `gap`. Add the columns, then the cells row by row. */
typedef struct {
    int gap;
    bool skips_header; /* in grid_finish */
    ARRAY(GridColumn) columns;
    Page cells;
} Grid;

void grid_add_column(Grid *grid, Align align, int least_width);

/* Adds columns and a bold header row from titles such as "<NAME" and ">PID"; NULL ends them. */
void grid_add_header(Grid *grid, const char *const *titles);

/* The next cell, valid until another is added. */
Line *grid_add_cell(Grid *grid);
Line *grid_cell(Grid *grid, size_t row, size_t column);

/* Widens the columns to their cells. Call it before the next two. */
void grid_measure(Grid *grid);
int grid_column_start(const Grid *grid, size_t column);
void grid_render_row(Grid *grid, size_t row, Line *line);

/* Measures, adds every row to the page, cut to `width`, and frees the grid. */
void grid_finish(Grid *grid, Page *page, int width);

/* Empties it, keeping its memory. */
void grid_clear(Grid *grid);
void grid_free(Grid *grid);
