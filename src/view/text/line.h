/* Styled text that knows how many terminal columns it fills.
 *
 * Views write Unicode. On a terminal that takes only ASCII, each glyph is swapped as it is added.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/text.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ACCENT,
    STYLE_SECOND_ACCENT,
    STYLE_INVERSE,
    STYLE_TEAL, /* these only tell lines apart */
    STYLE_OLIVE,
    STYLE_PINK,
    STYLE_VIOLET,
    STYLE_BROWN,
    STYLE_COUNT,
} Style;

/* A zeroed line is empty and ready to use. */
typedef struct {
    Buffer bytes; /* UTF-8, with a control byte wherever the style changes */
    int width;
    Style style;      /* at its end */
    bool highlighted; /* as a whole, like the row under the cursor */
} Line;

/* Process-wide, like the locale that it follows. ASCII until it is called. */
void line_set_unicode(bool unicode);
bool line_takes_unicode(void);

int text_width(const char *text);

void line_add(Line *line, Style style, const char *text);
PRINTF_LIKE(3) void line_printf(Line *line, Style style, const char *format, ...);

/* For text that the terminal is known to take, and to fill `width` columns with. */
void line_add_measured(Line *line, Style style, Span text, int width);

void line_repeat(Line *line, Style style, const char *glyph, int count);
void line_pad(Line *line, int width);

/* Adds at most `width` columns, ending in an ellipsis if something was left out. */
void line_add_clipped(Line *line, Style style, const char *text, int width);
void line_append_clipped(Line *line, const Line *other, int width);

/* Adds columns `from` to `from + width` of another line. Half of a wide character is a blank. */
void line_append_part(Line *line, const Line *other, int from, int width);
void line_append(Line *line, const Line *other);

/* Walks the stretches of one style. `*cursor` starts at 0 and `*style` as STYLE_PLAIN. */
bool line_next_run(const Line *line, size_t *cursor, Style *style, Span *text);

/* For code that walks a line's bytes itself: moves past the control bytes at the cursor, and
 * returns whether any text follows. */
bool line_take_styles(const char **cursor, const char *end, Style *style);

/* Characters as the terminal will get them, and the columns that they fill. */
typedef struct {
    Span bytes;
    int width;
} Glyph;

/* Whether it begins with a box, block or braille character, which has three bytes and fills one
 * column. */
static inline bool line_starts_with_drawing(const char *text, const char *end)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return end - text >= 3 && bytes[0] == 0xE2 &&
           ((bytes[1] >= 0x94 && bytes[1] <= 0x96) || bytes[1] >> 2 == 0xA0 >> 2) &&
           bytes[2] >> 6 == 2;
}

/* Takes one character of a run, with the accents that combine with it. */
Glyph line_next_cell(const char **cursor, const char *end);

void line_restyle(Line *line, Style style);
void line_clear(Line *line);
void line_free(Line *line);

/* Lines, whose memory is kept from one use to the next. A zeroed page is empty and ready to use. */
typedef struct {
    ARRAY(Line) lines; /* the first `count` are in use */
    size_t count;
    Line overflow; /* swallows text when memory has run out */
} Page;

/* An empty line at the end, valid until the next is added. Never NULL. */
Line *page_add(Page *page);

/* Breaks text between words. Lines after the first are indented by `indent`. */
void page_add_wrapped(Page *page, Line *first, Style style, const char *text, int indent,
                      int width);

void page_clear(Page *page);
void page_free(Page *page);
