#include "view/text/line.h"

#include "base/utf8.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum {
    FIRST_STYLE_BYTE = 1
};

static _Atomic bool use_unicode;

void line_set_unicode(bool unicode)
{
    use_unicode = unicode;
}

bool line_takes_unicode(void)
{
    return use_unicode;
}

static const char *ascii_for(uint32_t character)
{
    static const struct {
        uint32_t glyph;
        const char *ascii;
    } swaps[] = {
        {U'█', "#"}, {U'▇', "#"}, {U'▆', "*"}, {U'▅', "+"}, {U'▄', "="}, {U'▃', "-"},
        {U'▂', "."}, {U'▁', "_"}, {U'━', "#"}, {U'╸', "|"}, {U'·', "."}, {U'…', "~"},
        {U'°', ""},  {U'×', "x"}, {U'Σ', "="}, {U'▼', "v"}, {U'▲', "^"}, {U'│', "|"},
        {U'├', "|"}, {U'└', "`"}, {U'─', "-"}, {U'┤', "|"}, {U'←', "<"}, {U'→', ">"},
        {U'↑', "^"}, {U'↓', "v"}, {U'┌', "+"}, {U'┐', "+"}, {U'┘', "'"},
    };
    TABLE_EACH (swap, swaps)
        if (swap->glyph == character)
            return swap->ascii;
    return "?";
}

static bool starts_with_drawing(const char *text, const char *end)
{
    return use_unicode && line_starts_with_drawing(text, end);
}

static Glyph next_glyph(const char **cursor, const char *end)
{
    const char *start = *cursor;
    uint32_t character = utf8_read(cursor, end);
    Span bytes = {start, (size_t)(*cursor - start)};
    if (character >= ' ' && character <= '~')
        return (Glyph){bytes, 1};

    bool is_latin = character > 0xAD && character < 0x300;
    if (use_unicode && (is_latin || character == U'…' || line_starts_with_drawing(start, end)))
        return (Glyph){bytes, 1}; /* without a look into the locale's large table */

    bool malformed = bytes.length == 1;
    int width = use_unicode && !malformed ? wcwidth((wchar_t)character) : -1;
    if (width >= 0)
        return (Glyph){bytes, width};
    bytes = span_of(ascii_for(character));
    return (Glyph){bytes, (int)bytes.length};
}

/* As many characters as surely fill one column each, up to `most`. Nearly all are of that kind. */
static Glyph simple_prefix(const char *text, const char *end, int most)
{
    const char *cursor = text;
    int count = 0;
    for (; count < most && cursor < end; count++) {
        if (*cursor >= ' ' && *cursor <= '~')
            cursor++;
        else if (starts_with_drawing(cursor, end))
            cursor += 3;
        else
            break;
    }
    return (Glyph){{text, (size_t)(cursor - text)}, count};
}

Glyph line_next_cell(const char **cursor, const char *end)
{
    const char *start = *cursor;
    if (*start <= '~' && *start >= ' ' && (start + 1 == end || (unsigned char)start[1] <= '~'))
        return (Glyph){{(*cursor)++, 1}, 1};
    Glyph cell = simple_prefix(start, end, 1);
    *cursor += cell.bytes.length;
    if (!cell.width)
        cell = next_glyph(cursor, end);
    for (const char *next = *cursor; next < end && (unsigned char)*next > '~' &&
                                     !starts_with_drawing(next, end) &&
                                     !next_glyph(&next, end).width;)
        *cursor = next;
    return (Glyph){{start, (size_t)(*cursor - start)}, cell.width};
}

static int span_width(Span text)
{
    int width = 0;
    for (const char *end = text.start + text.length; text.start < end;)
        width += next_glyph(&text.start, end).width;
    return width;
}

int text_width(const char *text)
{
    return span_width(span_of(text));
}

static void switch_style(Line *line, Style style)
{
    if (line->style != style)
        buffer_add_char(&line->bytes, (char)(FIRST_STYLE_BYTE + style));
    line->style = style;
}

/* Adds whole characters while the line stays within `limit` columns. Returns what is left. */
static Span add_within(Line *line, Style style, Span text, int limit)
{
    const char *end = text.start + text.length;
    if (text.length)
        switch_style(line, style);
    while (text.start < end) {
        Glyph glyph = simple_prefix(text.start, end, limit - line->width);
        const char *next = text.start + glyph.bytes.length;
        if (!glyph.width)
            glyph = next_glyph(&next, end);
        if (glyph.width > limit - line->width)
            break;
        buffer_add(&line->bytes, glyph.bytes.start, glyph.bytes.length);
        line->width += glyph.width;
        text.start = next;
    }
    return (Span){text.start, (size_t)(end - text.start)};
}

void line_add(Line *line, Style style, const char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    if (text[plain])
        add_within(line, style, span_of(text), INT_MAX);
    else
        line_add_measured(line, style, (Span){text, plain}, (int)plain);
}

void line_add_measured(Line *line, Style style, Span text, int width)
{
    if (!text.length)
        return;
    switch_style(line, style);
    buffer_add(&line->bytes, text.start, text.length);
    line->width += width;
}

void line_printf(Line *line, Style style, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    line_add(line, style, text);
}

void line_repeat(Line *line, Style style, const char *glyph, int count)
{
    if (count <= 0)
        return;
    Glyph shown = next_glyph(&glyph, glyph + strlen(glyph));
    switch_style(line, style);
    char *room = buffer_reserve(&line->bytes, shown.bytes.length * (size_t)count);
    if (!room)
        return;
    size_t size = shown.bytes.length * (size_t)count;
    memcpy(room, shown.bytes.start, shown.bytes.length);
    for (size_t done = shown.bytes.length; done < size; done *= 2)
        memcpy(room + done, room, MIN(done, size - done));
    buffer_commit(&line->bytes, size);
    line->width += shown.width * count;
}

void line_pad(Line *line, int width)
{
    /* A blank looks the same in every style but the inverse, and fewer runs paint faster. */
    if (width <= line->width)
        return;
    if (line->style == STYLE_INVERSE)
        switch_style(line, STYLE_PLAIN);
    buffer_add_repeated(&line->bytes, ' ', (size_t)(width - line->width));
    line->width = width;
}

void line_add_clipped(Line *line, Style style, const char *text, int width)
{
    if (strlen(text) <= (size_t)MAX(width, 0) || text_width(text) <= width) {
        line_add(line, style, text);
    } else if (width > 0) {
        add_within(line, style, span_of(text), line->width + width - 1);
        line_add(line, style, "…");
    }
}

bool line_take_styles(const char **cursor, const char *end, Style *style)
{
    while (*cursor < end && (unsigned char)**cursor < ' ')
        *style = (Style)(*(*cursor)++ - FIRST_STYLE_BYTE);
    return *cursor < end;
}

bool line_next_run(const Line *line, size_t *cursor, Style *style, Span *text)
{
    const char *bytes = buffer_text(&line->bytes);
    const char *start = bytes + *cursor;
    line_take_styles(&start, bytes + line->bytes.length, style);
    const char *end = start;
    while ((unsigned char)*end >= ' ')
        end++;
    *text = (Span){start, (size_t)(end - start)};
    *cursor = (size_t)(end - bytes);
    return text->length > 0;
}

void line_append(Line *line, const Line *other)
{
    if (!other->bytes.length)
        return;
    if ((unsigned char)other->bytes.data[0] >= ' ')
        switch_style(line, STYLE_PLAIN);
    buffer_add(&line->bytes, other->bytes.data, other->bytes.length);
    line->width += other->width;
    line->style = other->style;
}

void line_append_part(Line *line, const Line *other, int from, int width)
{
    if (from <= 0 && other->width <= width) {
        line_append(line, other);
        return;
    }
    int limit = line->width + MAX(width, 0);
    int skipped = 0;
    Style style = STYLE_PLAIN;
    Span run;
    for (size_t cursor = 0; line_next_run(other, &cursor, &style, &run);) {
        const char *end = run.start + run.length;
        while (skipped < from && run.start < end) {
            skipped += next_glyph(&run.start, end).width;
            line_repeat(line, style, " ", MIN(skipped - from, width));
        }
        if (add_within(line, style, (Span){run.start, (size_t)(end - run.start)}, limit).length) {
            line_pad(line, limit);
            return;
        }
    }
}

void line_append_clipped(Line *line, const Line *other, int width)
{
    bool cut = other->width > width && width > 0;
    line_append_part(line, other, 0, width - cut);
    if (cut)
        line_add(line, line->style, "…");
}

void line_restyle(Line *line, Style style)
{
    Line restyled = {.highlighted = line->highlighted};
    Style old = STYLE_PLAIN;
    Span run;
    for (size_t cursor = 0; line_next_run(line, &cursor, &old, &run);)
        add_within(&restyled, style, run, INT_MAX);
    SWAP(*line, restyled);
    line_free(&restyled);
}

void line_clear(Line *line)
{
    buffer_clear(&line->bytes);
    *line = (Line){.bytes = line->bytes};
}

void line_free(Line *line)
{
    buffer_free(&line->bytes);
    line_clear(line);
}

Line *page_add(Page *page)
{
    bool has_room = page->count < page->lines.count || ARRAY_PUSH(page->lines);
    Line *line = has_room ? &page->lines.items[page->count++] : &page->overflow;
    line_clear(line);
    return line;
}

void page_add_wrapped(Page *page, Line *first, Style style, const char *text, int indent, int width)
{
    width = MAX(width, indent + 2); /* so that every line takes at least one character */
    Line *line = first;
    bool fresh = true;
    for (Span word; text_next_token(&text, " ", &word); fresh = false) {
        bool fits_a_line = span_width(word) <= width - indent;
        if (!fresh && fits_a_line && line->width + 1 + span_width(word) > width)
            line_pad(line = page_add(page), indent);
        else if (!fresh && line->width < width)
            line_add(line, style, " ");
        while ((word = add_within(line, style, word, width)).length)
            line_pad(line = page_add(page), indent);
    }
}

void page_clear(Page *page)
{
    page->count = 0;
}

void page_free(Page *page)
{
    ARRAY_EACH (line, page->lines)
        line_free(line);
    ARRAY_FREE(page->lines);
    line_free(&page->overflow);
    page->count = 0;
}
