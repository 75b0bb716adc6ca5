#include "view/tui/painter.h"

#include "base/format.h"
#include "view/text/palette.h"

#include <curses.h>
#include <string.h>

#define ANSI_MOVEMENT "\033[%i%p1%d;%p2%dH"

/* A cell is its style, and below that its bytes or, if there are over three, their hash. */
enum {
    STYLE_SHIFT = 24,
    BLANK = ' ',
    RIGHT_HALF = 0,     /* of a wide character */
    LONGEST_BRIDGE = 6, /* unchanged bytes that are cheaper to send again than to jump over */
};

/* Without the padding that slow terminals once needed, such as $<5>. */
static void add_sequence(Buffer *out, const char *sequence)
{
    for (const char *next = sequence; next && *next; next++) {
        if (text_starts_with(next, "$<") && strchr(next, '>'))
            next = strchr(next, '>');
        else
            buffer_add_char(out, *next);
    }
}

void painter_begin(Painter *painter, bool color)
{
    const char *set_color = color ? tigetstr("setaf") : NULL;
    int colors = set_color ? tigetnum("colors") : 0;
    for (Style style = 0; style < STYLE_COUNT; style++) {
        const Look *look = palette_look(style);
        Buffer *sequence = &painter->styles[style];
        int tone = colors == 256 ? look->color_of_256 : look->color_of_8;
        add_sequence(sequence, tigetstr("sgr0"));
        if (look->inverse)
            add_sequence(sequence, tigetstr("rev"));
        if (look->bold || (look->bold_without_color && colors < 8))
            add_sequence(sequence, tigetstr("bold"));
        if (colors >= 8 && tone != COLOR_DEFAULT)
            add_sequence(sequence, tiparm(set_color, tone));
    }
    add_sequence(&painter->erasure, tigetstr("el"));
    painter->movement = text_starts_with(tigetstr("cup"), ANSI_MOVEMENT) ? NULL : tigetstr("cup");
    painter->scrolls_at_corner = tigetflag("am") > 0 && tigetflag("xenl") <= 0;
}

void painter_reset(Painter *painter, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    free(painter->cells);
    painter->cells = malloc(count * sizeof *painter->cells);
    painter->width = width;
    painter->height = painter->cells ? height : 0;
    for (size_t i = 0; painter->cells && i < count; i++)
        painter->cells[i] = BLANK;
    page_clear(&painter->painted);
}

static void go_to(Painter *painter, int x, int y)
{
    if (x == painter->x && y == painter->y)
        return;
    painter->x = x;
    painter->y = y;
    if (painter->movement) {
        add_sequence(&painter->out, tiparm(painter->movement, y, x));
        return;
    }
    buffer_add(&painter->out, "\033[", 2);
    buffer_add_text(&painter->out, format_fixed(y + 1, 0).text);
    buffer_add_char(&painter->out, ';');
    buffer_add_text(&painter->out, format_fixed(x + 1, 0).text);
    buffer_add_char(&painter->out, 'H');
}

static void use_style(Painter *painter, Style style)
{
    if (style != painter->style)
        buffer_add(&painter->out, painter->styles[style].data, painter->styles[style].length);
    painter->style = style;
}

static uint32_t cell_of(Glyph glyph, Style style)
{
    uint32_t code = 0;
    for (size_t i = 0; i < glyph.bytes.length; i++)
        code =
            code * (glyph.bytes.length > 3 ? 16777619 : 256) + (unsigned char)glyph.bytes.start[i];
    if (code == BLANK && style != STYLE_INVERSE)
        return BLANK;
    return (code & ((1U << STYLE_SHIFT) - 1)) | (uint32_t)style << STYLE_SHIFT;
}

/* One row, as it is being painted. */
typedef struct {
    uint32_t *cells;
    int x, y, width;
    const char *sent_until; /* within the line and its present style, where the cursor stands */
} Row;

/* Whether no accent can begin here. Lines hold only whole characters, and end in a NUL. */
static inline bool is_simple(const unsigned char *bytes)
{
    return bytes[0] <= '~' || (bytes[0] == 0xC2 && bytes[1] >= 0xB0) ||
           line_starts_with_drawing((const char *)bytes, (const char *)bytes + 3);
}

static void send_glyph(Painter *painter, Row *row, Glyph glyph, Style style, uint32_t cell)
{
    if (row->sent_until && glyph.bytes.start - row->sent_until <= LONGEST_BRIDGE && painter->x >= 0)
        buffer_add(&painter->out, row->sent_until, (size_t)(glyph.bytes.start - row->sent_until));
    else
        go_to(painter, row->x, row->y);
    use_style(painter, style);
    buffer_add(&painter->out, glyph.bytes.start, glyph.bytes.length);
    row->sent_until = glyph.bytes.start + glyph.bytes.length;
    row->cells[row->x] = cell;
    if (glyph.width > 1)
        row->cells[row->x + 1] = RIGHT_HALF;

    /* Terminals disagree on the width of some characters, and on the last column. */
    bool is_sure = glyph.width == 1 && glyph.bytes.length <= 3 && row->x + 1 < painter->width;
    painter->x = is_sure ? row->x + 1 : -1;
}

/* Paints up to the next change of style, and returns where that is. Most cells are as they were,
 * and hold one character that is known to fill one column. */
static const char *paint_run(Painter *painter, Row *row, const char *text, const char *end,
                             Style style)
{
    uint32_t blank = cell_of((Glyph){{" ", 1}, 1}, style);
    uint32_t styled = (uint32_t)style << STYLE_SHIFT;
    row->sent_until = NULL;
    for (const unsigned char *bytes; *(bytes = (const unsigned char *)text) >= ' ';) {
        Glyph glyph = {{text, 1}, 1};
        uint32_t cell = bytes[0] == ' ' ? blank : bytes[0] | styled;
        if (bytes[0] > '~') {
            glyph.bytes.length = !is_simple(bytes) ? 0 : bytes[0] == 0xC2 ? 2 : 3;
            cell = (uint32_t)bytes[0] << 8 | bytes[1];
            cell = (glyph.bytes.length == 3 ? cell << 8 | bytes[2] : cell) | styled;
        }
        if (glyph.bytes.length && is_simple(bytes + glyph.bytes.length)) {
            text += glyph.bytes.length;
        } else {
            glyph = line_next_cell(&text, end);
            cell = cell_of(glyph, style);
        }
        if (glyph.width && row->x + glyph.width <= row->width && row->cells[row->x] != cell)
            send_glyph(painter, row, glyph, style, cell);
        row->x += glyph.width;
    }
    return text;
}

static void paint_rest(Painter *painter, Row *row, Style style)
{
    int end = row->width;
    while (style == STYLE_PLAIN && end > row->x && row->cells[end - 1] == BLANK)
        end--;
    if (style == STYLE_PLAIN && end > row->x && painter->erasure.length) {
        go_to(painter, row->x, row->y);
        use_style(painter, style);
        buffer_add(&painter->out, painter->erasure.data, painter->erasure.length);
        while (row->x < end)
            row->cells[row->x++] = BLANK;
    }
    for (const char *blank = " "; row->x < end;)
        paint_run(painter, row, blank, blank + 1, style);
}

static void paint_line(Painter *painter, int y, const Line *line)
{
    bool spares_corner = painter->scrolls_at_corner && y == painter->height - 1;
    Row row = {painter->cells + (size_t)y * (size_t)painter->width, 0, y,
               painter->width - spares_corner};
    Style style = STYLE_PLAIN;
    const char *text = buffer_text(&line->bytes);
    for (const char *end = text + line->bytes.length; line_take_styles(&text, end, &style);)
        text = paint_run(painter, &row, text, end, line->highlighted ? STYLE_INVERSE : style);
    paint_rest(painter, &row, line->highlighted ? STYLE_INVERSE : STYLE_PLAIN);
}

static bool looks_the_same(const Line *a, const Line *b)
{
    return a->highlighted == b->highlighted && span_equal((Span){a->bytes.data, a->bytes.length},
                                                          (Span){b->bytes.data, b->bytes.length});
}

void painter_paint(Painter *painter, const Page *page)
{
    const Line blank = {0};
    Page *painted = &painter->painted;
    buffer_clear(&painter->out);
    painter->x = painter->y = -1;
    for (size_t y = 0; y < (size_t)painter->height; y++) {
        const Line *line = y < page->count ? &page->lines.items[y] : &blank;
        bool known = y < painted->count;
        Line *copy = known ? &painted->lines.items[y] : page_add(painted);
        if (known && looks_the_same(line, copy))
            continue;
        paint_line(painter, (int)y, line);
        line_clear(copy);
        line_append(copy, line);
        copy->highlighted = line->highlighted;
    }
    use_style(painter, STYLE_PLAIN);
    if (painter->out.length)
        go_to(painter, 0, 0);
}

void painter_free(Painter *painter)
{
    TABLE_EACH (sequence, painter->styles)
        buffer_free(sequence);
    buffer_free(&painter->erasure);
    buffer_free(&painter->out);
    page_free(&painter->painted);
    free(painter->cells);
    *painter = (Painter){0};
}
