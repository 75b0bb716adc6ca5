#include "codec/recording/peek.h"

#include "codec/json_scan.h"
#include "codec/recording/format.h"
#include "codec/recording/parser.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

double recording_peek_start(const char *path)
{
    Bytef packed[1024];
    char text[256] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NAN;
    ssize_t count = pread(fd, packed, sizeof packed, 0);
    close(fd);

    z_stream inflater = {.next_in = packed,
                         .avail_in = (uInt)MAX(count, 0),
                         .next_out = (Bytef *)text,
                         .avail_out = sizeof text - 1};
    if (inflateInit2(&inflater, RECORDING_GZIP_WINDOW) == Z_OK)
        inflate(&inflater, Z_SYNC_FLUSH);
    inflateEnd(&inflater);

    double start;
    const char *cursor = recording_is_header(text) ? text_after(text, "\"start\":") : NULL;
    return cursor && json_take_number(&cursor, &start) && json_peek(&cursor) ? start : NAN;
}
