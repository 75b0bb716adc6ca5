/* The commands' stdout and stderr. */
#pragma once

#include "cli/options.h"
#include "view/text/line.h"

typedef struct {
    bool is_terminal;
    int colors; /* 0, 8 or 256 */
    int width;  /* UNLIMITED_WIDTH for a pipe or a file */
} Output;

/* Looks at stdout and the locale, and tells the views whether they may use Unicode. */
Output output_open(const Options *options);
Output output_open_on(int fd, const Options *options);

/* Writes the text and clears it. False when writing should stop: with the error set, or, where the
 * reader has just gone away, without. */
bool output_write(Buffer *text, Error *error);

/* The same for a page. */
bool output_write_page(const Output *output, Page *page, Error *error);

/* Prints "warptop: ..." as one clean line on stderr. */
PRINTF_LIKE(1) void output_complain(const char *format, ...);
