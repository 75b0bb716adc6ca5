/* The program's own stdout and stderr. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Writes the text to stdout and clears it. False when writing should stop: with the error set, or,
 * where the reader has just gone away, without. */
bool console_write(Buffer *text, Error *error);

/* Prints "warptop: ..." as one clean line on stderr. */
PRINTF_LIKE(1) void console_complain(const char *format, ...);

/* Whether a person is reading stderr, and would welcome news of progress. */
bool console_is_watched(void);

/* A terminal's columns, which may be 0; negative for any other file. */
int console_width(int fd);
int console_height(int fd); /* likewise its lines */

/* Makes stdout a new or emptied file. Returns 0 or an errno value. */
int console_redirect(const char *path);

/* Occupies whichever of stdin, stdout and stderr is closed, so that no file takes its number. A
 * program that is executed later finds it closed. */
void console_reserve(void);

/* Puts /dev/null in place of stdin and stdout, so that others can see those pipes close. */
void console_release(void);
