/* Turns pages into the bytes that change a terminal from the last one to the next.
 *
 * ncurses could do that too, but its general windows cost more than all the rest of a frame. */
#pragma once

#include "view/text/line.h"

/* A zeroed one is ready for painter_begin. */
typedef struct {
    int width, height;
    uint32_t *cells;                     /* what the screen shows, row by row */
    Page painted;                        /* the same as lines, which are quicker to compare */
    Buffer styles[STYLE_COUNT], erasure; /* this terminal's sequences */
    const char *movement;                /* its description of one; NULL if it is ANSI's */
    bool scrolls_at_corner;

    /* Within a frame. */
    Buffer out;
    int x, y; /* of the cursor; negative where it is not known */
    Style style;
} Painter;

/* Reads the description of the terminal that ncurses has opened. */
void painter_begin(Painter *painter, bool color);

/* Tells it that the screen is blank, and of this size. */
void painter_reset(Painter *painter, int width, int height);

/* Replaces `painter->out`, which leaves the cursor at home and no style in force. */
void painter_paint(Painter *painter, const Page *page);

void painter_free(Painter *painter);
