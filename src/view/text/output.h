/* What a terminal, pipe or file can show. */
#pragma once

#include "os/console.h"
#include "view/text/line.h"

typedef enum {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER
} ColorChoice;

typedef struct {
    bool is_terminal;
    int colors; /* 0, 8 or 256 */
    int width;  /* UNLIMITED_WIDTH for a pipe or a file */
} Output;

/* Looks at a descriptor and the locale, and tells the views whether they may use Unicode. */
Output output_inspect(int fd, ColorChoice color, bool ascii);

/* As console_write. */
bool output_write_page(const Output *output, Page *page, Error *error);
