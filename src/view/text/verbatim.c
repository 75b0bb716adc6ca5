#include "view/text/verbatim.h"

#include "base/text.h"
#include "base/utf8.h"

#include <string.h>
#include <time.h>

int count_characters(const char *text)
{
    int count = 0;
    for (const char *end = text + strlen(text); text < end; count++)
        utf8_read(&text, end);
    return count;
}

const char *skip_characters(const char *text, int count)
{
    for (const char *end = text + strlen(text); text < end && count > 0; count--)
        utf8_read(&text, end);
    return text;
}

void add_padded(Buffer *out, const char *text, int width)
{
    int missing = width - count_characters(text);
    buffer_add_text(out, text);
    buffer_add_repeated(out, ' ', (size_t)MAX(missing, 0));
}

Formatted format_local_time(const char *format, double unix_seconds)
{
    Formatted result;
    struct tm parts;
    time_t whole = (time_t)unix_seconds;
    if (!localtime_r(&whole, &parts) || !strftime(result.text, sizeof result.text, format, &parts))
        result.text[0] = '\0';
    return result;
}

Formatted format_subseconds(double unix_seconds, int digits)
{
    Formatted result;
    double fraction = unix_seconds - (double)(time_t)unix_seconds;
    text_format(result.text, (size_t)digits + 1, "%06d", (int)(fraction * 1e6));
    return result;
}
