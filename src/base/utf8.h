/* UTF-8, and the cleaning that all text from outside goes through. */
#pragma once

#include "base/common.h"

enum {
    UTF8_REPLACEMENT = 0xFFFD,
    UTF8_MAX_BYTES = 4
};

/* Reads one character from [*cursor, end) and steps past it. A bad byte is UTF8_REPLACEMENT. */
uint32_t utf8_read(const char **cursor, const char *end);

/* Returns the number of bytes written. Adds no NUL. */
size_t utf8_write(uint32_t character, char bytes[UTF8_MAX_BYTES]);

/* Copies text so that it is one line of valid UTF-8 that no terminal acts on. Tabs, line breaks and
 * NULs become spaces. Other controls, direction overrides and bad bytes become U+FFFD. What does
 * not fit is cut between characters. Returns the length, without the NUL that ends it. */
size_t utf8_clean(char *clean, size_t size, const char *raw, size_t length);

/* Whether it is all printable ASCII, and so needs no cleaning. */
bool utf8_is_plain(const char *text, size_t length);
