#include "view/text/palette.h"

/* The background is never set. The 256-colour tones are midway in lightness, to read on black and
 * on white; of the basic eight, yellow fails on white and blue on black. */
static const Look looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {COLOR_DEFAULT, COLOR_DEFAULT},
    [STYLE_BOLD] = {COLOR_DEFAULT, COLOR_DEFAULT, .bold = true},
    [STYLE_FAINT] = {244, COLOR_DEFAULT},
    [STYLE_GOOD] = {35, 2},
    [STYLE_WARNING] = {166, 5},
    [STYLE_BAD] = {196, 1, .bold_without_color = true},
    [STYLE_ACCENT] = {32, 6},
    [STYLE_SECOND_ACCENT] = {134, COLOR_DEFAULT},
    [STYLE_INVERSE] = {COLOR_DEFAULT, COLOR_DEFAULT, .inverse = true},
    [STYLE_TEAL] = {37, 6},
    [STYLE_OLIVE] = {106, 2},
    [STYLE_PINK] = {169, COLOR_DEFAULT},
    [STYLE_VIOLET] = {99, COLOR_DEFAULT},
    [STYLE_BROWN] = {137, COLOR_DEFAULT},
};

const Look *palette_look(Style style)
{
    return &looks[style];
}

static void add_escape(Buffer *out, Style style, int colors)
{
    const Look *look = &looks[style];
    buffer_add_text(out, look->bold ? "\033[0;1" : look->inverse ? "\033[0;7" : "\033[0");
    if (colors >= 256 && look->color_of_256 != COLOR_DEFAULT)
        buffer_printf(out, ";38;5;%d", look->color_of_256);
    else if (look->color_of_8 != COLOR_DEFAULT)
        buffer_printf(out, ";3%d", look->color_of_8);
    buffer_add_char(out, 'm');
}

static void add_line(Buffer *out, const Line *line, int colors)
{
    Style style = STYLE_PLAIN;
    Style shown = STYLE_PLAIN;
    Span run;
    for (size_t cursor = 0; line_next_run(line, &cursor, &style, &run);) {
        if (colors && style != shown)
            add_escape(out, shown = style, colors);
        buffer_add(out, run.start, run.length);
    }
    while (out->length && out->data[out->length - 1] == ' ')
        buffer_truncate(out, out->length - 1);
    if (shown != STYLE_PLAIN)
        add_escape(out, STYLE_PLAIN, colors);
    buffer_add_char(out, '\n');
}

void page_to_text(Buffer *out, const Page *page, int colors)
{
    for (size_t i = 0; i < page->count; i++)
        add_line(out, &page->lines.items[i], colors);
}
