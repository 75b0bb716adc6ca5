#include "view/text/output.h"

#include "view/text/cells.h"
#include "view/text/palette.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

static int count_colors(ColorChoice color, bool is_terminal)
{
    const char *type = getenv("TERM");
    const char *refusal = getenv("NO_COLOR");
    bool suits = is_terminal && type && !text_equal(type, "dumb") && !(refusal && *refusal);
    if (color == COLOR_NEVER || (color == COLOR_AUTO && !suits))
        return 0;
    return (type && strstr(type, "256")) || getenv("COLORTERM") ? 256 : 8;
}

Output output_inspect(int fd, ColorChoice color, bool ascii)
{
    bool is_utf8 = setlocale(LC_CTYPE, "") && text_equal(nl_langinfo(CODESET), "UTF-8");
    line_set_unicode(is_utf8 && !ascii);
    int width = console_width(fd);
    return (Output){width >= 0, count_colors(color, width >= 0),
                    width > 0 ? width : UNLIMITED_WIDTH};
}

bool output_write_page(const Output *output, Page *page, Error *error)
{
    Buffer text = {0};
    page_to_text(&text, page, output->colors);
    page_clear(page);
    bool written = console_write(&text, error);
    buffer_free(&text);
    return written;
}
