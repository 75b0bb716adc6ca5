/* A growable run of bytes, always followed by a NUL. A zeroed buffer is empty and ready to use.
 *
 * When memory runs out, `failed` is set and later additions do nothing, so a writer checks once,
 * at the end. */
#pragma once

#include "base/common.h"

typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} Buffer;

char *buffer_grow(Buffer *buffer, size_t size); /* for buffer_reserve */

/* Makes room for `size` more bytes and points to it, or gives NULL. Follow with buffer_commit. */
static inline char *buffer_reserve(Buffer *buffer, size_t size)
{
    bool has_room = !buffer->failed && buffer->length + size < buffer->capacity;
    return has_room ? buffer->data + buffer->length : buffer_grow(buffer, size);
}

static inline void buffer_commit(Buffer *buffer, size_t size)
{
    buffer->length += size;
    buffer->data[buffer->length] = '\0';
}

void buffer_add(Buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_add_char(Buffer *buffer, char byte);
void buffer_add_repeated(Buffer *buffer, char byte, size_t count);
PRINTF_LIKE(2) void buffer_printf(Buffer *buffer, const char *format, ...);

/* The contents as a string; never NULL. Valid until the next change. */
const char *buffer_text(const Buffer *buffer);

void buffer_truncate(Buffer *buffer, size_t length);
void buffer_drop_start(Buffer *buffer, size_t length);
void buffer_clear(Buffer *buffer);
void buffer_free(Buffer *buffer);
