#include "base/utf8.h"

#include <string.h>

uint32_t utf8_read(const char **cursor, const char *end)
{
    static const uint32_t smallest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];

    int size = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || end - *cursor < size - 1)
        return UTF8_REPLACEMENT;
    uint32_t character = bytes[0] & (0x7FU >> size);
    for (int i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return UTF8_REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = character >= 0xD800 && character <= 0xDFFF;
    if (character < smallest_of_size[size] || character > 0x10FFFF || surrogate)
        return UTF8_REPLACEMENT;
    *cursor += size - 1;
    return character;
}

size_t utf8_write(uint32_t character, char bytes[UTF8_MAX_BYTES])
{
    static const unsigned char lead_of_size[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3F));
    bytes[0] = (char)(lead_of_size[size] | character);
    return size;
}

static uint32_t harmless(uint32_t character)
{
    bool breaks_line = character == 0x2028 || character == 0x2029;
    if (character == '\0' || (character >= '\t' && character <= '\r') || breaks_line)
        return ' ';
    bool control = character < ' ' || (character >= 0x7F && character < 0xA0);
    bool reorders = (character >= 0x202A && character <= 0x202E) ||
                    (character >= 0x2066 && character <= 0x2069);
    return control || reorders ? UTF8_REPLACEMENT : character;
}

bool utf8_is_plain(const char *text, size_t length)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t word;
    for (; length >= sizeof word; length -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        if (((word - ones * ' ') | (word + ones) | word) &
            ones * 0x80) /* a byte's high bit tells */
            return false;
    }
    while (length && text[length - 1] >= ' ' && text[length - 1] <= '~')
        length--;
    return !length;
}

size_t utf8_clean(char *clean, size_t size, const char *raw, size_t length)
{
    size_t used = 0;
    for (const char *end = raw + length; raw < end && used + 1 < size;) {
        if (*raw >= ' ' && *raw <= '~') {
            clean[used++] = *raw++;
            continue;
        }
        char bytes[UTF8_MAX_BYTES];
        size_t count = utf8_write(harmless(utf8_read(&raw, end)), bytes);
        if (used + count >= size)
            break;
        memcpy(clean + used, bytes, count);
        used += count;
    }
    clean[used] = '\0';
    return used;
}
