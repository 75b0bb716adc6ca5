#include "serve/gzip.h"

#include <zlib.h>

enum {
    GZIP_WINDOW = 15 + 16,
    GZIP_MEMORY_LEVEL = 8
};

void gzip_pack(Buffer *out, const Buffer *plain)
{
    z_stream deflater = {.next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->length};
    out->failed = deflateInit2(&deflater, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
                               Z_DEFAULT_STRATEGY) != Z_OK;
    for (int result = Z_OK; result == Z_OK && !out->failed;) {
        uInt room = deflater.avail_out = (uInt)plain->length / 8 + 1024;
        deflater.next_out = (Bytef *)buffer_reserve(out, room);
        if (!deflater.next_out)
            break;
        result = deflate(&deflater, Z_FINISH);
        buffer_commit(out, room - deflater.avail_out);
    }
    deflateEnd(&deflater);
}
