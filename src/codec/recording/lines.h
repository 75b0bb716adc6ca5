/* The lines of a file, however it was saved: plain or gzip, UTF-8 or UTF-16, with any line ending.
 *
 * A gzip member is checked before any of it is given out, so damage never passes for data. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include "os/encoding.h"
#include <sys/types.h>
#include <zlib.h>

#define LINES_DAMAGE_WARNING "skipped what is damaged, and read the rest"
#define LINES_HOLES_WARNING "it has runs of zero bytes, where lines may have been lost"

typedef struct {
    const char *path;
    int fd; /* negative after lines_spare_descriptor */
    ino_t inode;
    off_t size, offset; /* of the file, and of the next byte to read from it */
    size_t number;      /* of the latest line */

    /* The caller may set these. */
    size_t longest;   /* bytes in a line; RECORDING_LONGEST_LINE at first */
    bool is_followed; /* a last line that is not whole waits for lines_look_for_more */

    /* The caller reads and resets these. */
    size_t damaged_members; /* skipped; what follows one must start afresh */
    bool lacks_newline;     /* the latest line ended with the file, and so may be cut short */

    /* Runs of zero bytes end a line. Two writers, or a crash, leave them where lines were lost. */
    bool meets_hole;          /* the latest line ended with one */
    size_t holes, first_hole; /* since the last seek, and the number of its line */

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

/* After the last line: whether the file has grown, so that there may be more. */
bool lines_look_for_more(Lines *lines);

/* From now on the file is opened for each read, so that any number can be read side by side. */
void lines_spare_descriptor(Lines *lines);
