/* A grid of dots that is finer than the terminal's cells. Each cell has one style. */
#pragma once

#include "view/text/line.h"

typedef enum {
    DOTS_BRAILLE,
    DOTS_BLOCKS,
    DOTS_ASCII
} DotKind;

typedef struct {
    uint8_t dots, style;
    bool is_ruled; /* it shows an upright rule while it has no dots */
} CanvasCell;

typedef struct {
    DotKind kind;
    int columns, rows;
    int width, height; /* in dots; 0 if memory ran out */
    CanvasCell *cells;
    struct DotRow *dot_rows; /* from the bottom */
} Canvas;

Canvas canvas_new(DotKind kind, int columns, int rows);

/* Sets the dots of one column between two heights, which count from the bottom. */
void canvas_stroke(Canvas *canvas, int x, int from, int to, Style style);

/* An upright rule through the cells of a dot, behind all else. */
void canvas_rule(Canvas *canvas, int x, Style style);

/* The column and row of a dot. Rows count from the top. */
int canvas_column_of(const Canvas *canvas, int x);
int canvas_row_of(const Canvas *canvas, int y);

void canvas_add_row(const Canvas *canvas, int row, Line *line);
void canvas_free(Canvas *canvas);
