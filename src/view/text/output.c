#include "view/text/output.h"

#include "base/utf8.h"
#include "os/io.h"
#include "view/text/cells.h"
#include "view/text/palette.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int count_colors(const Options *options, bool is_terminal)
{
    const char *type = getenv("TERM");
    const char *refusal = getenv("NO_COLOR");
    bool suits = is_terminal && type && !text_equal(type, "dumb") && !(refusal && *refusal);
    if (options->color == COLOR_NEVER || (options->color == COLOR_AUTO && !suits))
        return 0;
    return (type && strstr(type, "256")) || getenv("COLORTERM") ? 256 : 8;
}

Output output_open(const Options *options)
{
    return output_open_on(STDOUT_FILENO, options);
}

Output output_open_on(int fd, const Options *options)
{
    bool is_utf8 = setlocale(LC_CTYPE, "") && text_equal(nl_langinfo(CODESET), "UTF-8");
    line_set_unicode(is_utf8 && !options->given[OPTION_ASCII]);

    struct winsize size = {0};
    bool is_terminal = ioctl(fd, TIOCGWINSZ, &size) == 0;
    return (Output){is_terminal, count_colors(options, is_terminal),
                    size.ws_col ? size.ws_col : UNLIMITED_WIDTH};
}

bool output_write(Buffer *text, Error *error)
{
    int failure = text->failed ? ENOMEM : io_write_all(STDOUT_FILENO, text->data, text->length);
    buffer_clear(text);
    if (failure && failure != EPIPE)
        error_set(error, ERROR_FAILURE, "cannot write the output: %s", strerror(failure));
    return !failure;
}

bool output_write_page(const Output *output, Page *page, Error *error)
{
    Buffer text = {0};
    page_to_text(&text, page, output->colors);
    page_clear(page);
    bool written = output_write(&text, error);
    buffer_free(&text);
    return written;
}

void output_complain(const char *format, ...)
{
    char raw[1024];
    char clean[sizeof raw];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    utf8_clean(clean, sizeof clean, raw, strlen(raw));
    fprintf(stderr, "warptop: %s\n", clean);
}
