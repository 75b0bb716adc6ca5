#include "view/text/canvas.h"

static const struct {
    int across, down;
    uint8_t bits[2][4]; /* by place in the cell, from the top left */
} kinds[] = {
    [DOTS_BRAILLE] = {2, 4, {{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}},
    [DOTS_BLOCKS] = {1, 2, {{1, 2}}},
    [DOTS_ASCII] = {1, 3, {{1, 2, 4}}},
};

/* Where the dots of one height go, worked out once. */
typedef struct DotRow {
    int first_cell;
    uint8_t bits[2];
} DotRow;

Canvas canvas_new(DotKind kind, int columns, int rows)
{
    int down = kinds[kind].down;
    Canvas canvas = {kind, columns, rows, columns * kinds[kind].across, rows * down};
    canvas.cells = calloc((size_t)columns * (size_t)rows, sizeof(CanvasCell));
    canvas.dot_rows = calloc((size_t)canvas.height, sizeof(DotRow));
    if (!canvas.cells || !canvas.dot_rows) {
        canvas_free(&canvas);
        return (Canvas){kind, columns, rows};
    }
    for (int depth = 0; depth < canvas.height; depth++)
        canvas.dot_rows[canvas.height - 1 - depth] =
            (DotRow){depth / down * columns,
                     {kinds[kind].bits[0][depth % down], kinds[kind].bits[1][depth % down]}};
    return canvas;
}

int canvas_column_of(const Canvas *canvas, int x)
{
    return canvas->kind == DOTS_BRAILLE ? x >> 1 : x;
}

int canvas_row_of(const Canvas *canvas, int y)
{
    return (canvas->height - 1 - y) / kinds[canvas->kind].down;
}

void canvas_stroke(Canvas *canvas, int x, int from, int to, Style style)
{
    int side = canvas->kind == DOTS_BRAILLE ? x & 1 : 0;
    CanvasCell *column = canvas->cells + canvas_column_of(canvas, x);
    const DotRow *last = &canvas->dot_rows[MAX(from, to)];
    for (const DotRow *row = &canvas->dot_rows[MIN(from, to)]; row <= last; row++) {
        CanvasCell *cell = column + row->first_cell;
        cell->dots |= row->bits[side];
        cell->style = (uint8_t)style;
    }
}

void canvas_rule(Canvas *canvas, int x, Style style)
{
    for (int row = 0; row < canvas->rows; row++) {
        CanvasCell *cell = &canvas->cells[row * canvas->columns + canvas_column_of(canvas, x)];
        if (!cell->dots)
            *cell = (CanvasCell){0, (uint8_t)style, true};
    }
}

static char *write_cell(char *end, DotKind kind, CanvasCell cell)
{
    static const char *const blocks[] = {"", "▀", "▄", "█"};
    if (!cell.dots && cell.is_ruled)
        return stpcpy(end, kind == DOTS_BRAILLE ? "┊" : ":");
    if (!cell.dots || kind == DOTS_ASCII) {
        *end++ = " \"-'_|.|"[cell.dots];
        return end;
    }
    if (kind == DOTS_BLOCKS)
        return stpcpy(end, blocks[cell.dots]);
    *end++ = (char)0xE2; /* U+2800 plus the dots */
    *end++ = (char)(0xA0 | cell.dots >> 6);
    *end++ = (char)(0x80 | (cell.dots & 0x3F));
    return end;
}

void canvas_add_row(const Canvas *canvas, int row, Line *line)
{
    int line_end = line->width + canvas->columns;
    char run[256];
    char *end = run;
    int run_width = 0;
    Style style = line->style;
    for (int column = 0; canvas->cells && column < canvas->columns; column++, run_width++) {
        CanvasCell cell = canvas->cells[row * canvas->columns + column];
        bool shows = cell.dots || cell.is_ruled;
        if ((shows && cell.style != style) || end > run + sizeof run - 4) {
            line_add_measured(line, style, (Span){run, (size_t)(end - run)}, run_width);
            end = run;
            run_width = 0;
            style = shows ? cell.style : style;
        }
        end = write_cell(end, canvas->kind, cell);
    }
    line_add_measured(line, style, (Span){run, (size_t)(end - run)}, run_width);
    line_pad(line, line_end);
}

void canvas_free(Canvas *canvas)
{
    free(canvas->cells);
    free(canvas->dot_rows);
    *canvas = (Canvas){0};
}
