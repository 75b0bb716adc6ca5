/* The lines of a file, however it was saved: plain or gzip, UTF-8 or UTF-16, with any line ending.
 *
 * A gzip member is checked before any of it is given out, so damage never passes for data. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include "os/encoding.h"
#include <sys/types.h>
#include <zlib.h>

typedef struct {
    const char *path;
    int fd;
    off_t size, offset; /* of the file, and of the next byte to read from it */
    size_t number;      /* of the latest line */

    /* The caller reads and resets these. */
    size_t damaged_members; /* skipped; what follows one must start afresh */
    bool lacks_newline;     /* the latest line ended with the file, and so may be cut short */

    bool is_gzip, in_member, at_end, after_return;
    Decoder decoder;
    z_stream inflater;
    Buffer input, raw, text;
    size_t consumed; /* of `text` */
} Lines;

/* Call lines_close afterwards, whatever the result. */
bool lines_open(Lines *lines, const char *path, Error *error);
void lines_close(Lines *lines);

/* The next line, without its ending, which the caller may change. NULL at the end or on an error.
 */
char *lines_next(Lines *lines, Error *error);

/* Goes to the start, or to the first gzip member at or after an offset. */
void lines_seek(Lines *lines, off_t offset);
