#include "view/text/grid.h"

void grid_add_column(Grid *grid, Align align, int least_width)
{
    ARRAY_ADD(grid->columns, (GridColumn){align, least_width});
}

void grid_add_header(Grid *grid, const char *const *titles)
{
    for (; *titles; titles++) {
        grid_add_column(grid, **titles == '>' ? ALIGN_RIGHT : ALIGN_LEFT, 0);
        line_add(grid_add_cell(grid), STYLE_BOLD, *titles + 1);
    }
}

Line *grid_add_cell(Grid *grid)
{
    return page_add(&grid->cells);
}

static size_t grid_row_count(const Grid *grid)
{
    return grid->columns.count ? grid->cells.count / grid->columns.count : 0;
}

Line *grid_cell(Grid *grid, size_t row, size_t column)
{
    size_t index = row * grid->columns.count + column;
    return index < grid->cells.count ? &grid->cells.lines.items[index] : &grid->cells.overflow;
}

void grid_measure(Grid *grid)
{
    for (size_t i = 0; grid->columns.count && i < grid->cells.count; i++) {
        GridColumn *column = &grid->columns.items[i % grid->columns.count];
        column->width = MAX(column->width, grid->cells.lines.items[i].width);
    }
}

int grid_column_start(const Grid *grid, size_t column)
{
    int start = 0;
    for (size_t i = 0; i < MIN(column, grid->columns.count); i++)
        start += grid->columns.items[i].width + grid->gap;
    return start;
}

void grid_render_row(Grid *grid, size_t row, Line *line)
{
    int start = line->width;
    for (size_t i = 0; i < grid->columns.count; i++) {
        const GridColumn *column = &grid->columns.items[i];
        const Line *cell = grid_cell(grid, row, i);
        if (cell->width)
            line_pad(line,
                     start + (column->align == ALIGN_RIGHT ? column->width - cell->width : 0));
        line_append(line, cell);
        start += column->width + grid->gap;
    }
}

void grid_finish(Grid *grid, Page *page, int width)
{
    grid_measure(grid);
    Line whole = {0};
    for (size_t row = grid->skips_header; row < grid_row_count(grid); row++) {
        line_clear(&whole);
        grid_render_row(grid, row, &whole);
        line_append_clipped(page_add(page), &whole, width);
    }
    line_free(&whole);
    grid_free(grid);
}

void grid_clear(Grid *grid)
{
    grid->columns.count = 0;
    page_clear(&grid->cells);
}

void grid_free(Grid *grid)
{
    ARRAY_FREE(grid->columns);
    page_free(&grid->cells);
}
