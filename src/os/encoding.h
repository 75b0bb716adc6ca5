/* Turns a file's bytes into UTF-8 without a byte-order mark, whichever way it was saved. */
#pragma once

#include "base/buffer.h"

#include <iconv.h>

/* A zeroed one is at the start of a file. */
typedef struct {
    bool has_begun;
    iconv_t converter; /* NULL for UTF-8 */
} Decoder;

/* Moves the next bytes from `raw` to the end of `text`, but for a character that is not whole yet.
 */
void decoder_move(Decoder *decoder, Buffer *raw, Buffer *text);

/* Frees it, and takes it back to the start. */
void decoder_reset(Decoder *decoder);

/* The same in place, for a whole file. */
void encoding_decode(Buffer *contents);
