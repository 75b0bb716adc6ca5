/* How styles look, and pages as text for a terminal or a pipe. */
#pragma once

#include "view/text/line.h"

enum {
    COLOR_DEFAULT = -1
};

typedef struct {
    short color_of_256, color_of_8;
    bool bold, inverse;
    bool bold_without_color; /* so that it still stands out */
} Look;

const Look *palette_look(Style style);

/* `colors` is 0 for plain text, 8 or 256. Blanks at the ends of lines are dropped. */
void page_to_text(Buffer *out, const Page *page, int colors);
