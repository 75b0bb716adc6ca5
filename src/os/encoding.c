#include "os/encoding.h"

#include <errno.h>
#include <string.h>

/* Returns the length of the mark. */
static size_t begin(Decoder *decoder, const Buffer *raw)
{
    /* In the last two, 'a' is any byte but 0: UTF-16 without a mark that starts with ASCII. */
    static const struct {
        const char *start, *name;
        size_t length, mark;
    } encodings[] = {
        {"\xEF\xBB\xBF", NULL, 3, 3},       {"\xFF\xFE\0\0", "UTF-32LE", 4, 4},
        {"\0\0\xFE\xFF", "UTF-32BE", 4, 4}, {"\xFF\xFE", "UTF-16LE", 2, 2},
        {"\xFE\xFF", "UTF-16BE", 2, 2},     {"a\0a\0", "UTF-16LE", 4, 0},
        {"\0a\0a", "UTF-16BE", 4, 0},
    };
    decoder->has_begun = true;
    TABLE_EACH (encoding, encodings) {
        size_t same = 0;
        while (same < MIN(encoding->length, raw->length) &&
               (encoding->start[same] == 'a' ? raw->data[same]
                                             : raw->data[same] == encoding->start[same]))
            same++;
        if (same == encoding->length) {
            iconv_t converter = encoding->name ? iconv_open("UTF-8", encoding->name) : NULL;
            decoder->converter = (intptr_t)converter == -1 ? NULL : converter;
            return encoding->mark;
        }
    }
    return 0;
}

void decoder_move(Decoder *decoder, Buffer *raw, Buffer *text)
{
    if (!raw->length)
        return;
    char *next = raw->data + (decoder->has_begun ? 0 : begin(decoder, raw));
    size_t left = raw->length - (size_t)(next - raw->data);
    if (!decoder->converter) {
        buffer_add(text, next, left);
        left = 0;
    }
    for (char *out; left >= 2 && (out = buffer_reserve(text, 2 * left));) {
        size_t room = 2 * left;
        bool is_bad =
            iconv(decoder->converter, &next, &left, &out, &room) == (size_t)-1 && errno == EILSEQ;
        buffer_commit(text, (size_t)(out - text->data) - text->length);
        if (!is_bad)
            break;
        buffer_add_text(text, "\uFFFD");
        next += 2;
        left -= 2;
    }
    memmove(raw->data, next, left);
    buffer_truncate(raw, left);
}

void decoder_reset(Decoder *decoder)
{
    if (decoder->converter)
        iconv_close(decoder->converter);
    *decoder = (Decoder){0};
}

void encoding_decode(Buffer *contents)
{
    Decoder decoder = {0};
    Buffer raw = *contents;
    *contents = (Buffer){.failed = raw.failed};
    decoder_move(&decoder, &raw, contents);
    decoder_reset(&decoder);
    buffer_free(&raw);
}
