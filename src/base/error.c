#include "base/error.h"

#include "base/utf8.h"

#include "base/text.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    char raw[sizeof error->problem];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    *error = (Error){kind};
    utf8_clean(error->problem, sizeof error->problem, raw, strlen(raw));
    return false;
}

bool error_out_of_memory(Error *error)
{
    return error_set(error, ERROR_FAILURE, "out of memory");
}

bool error_add_cure(Error *error, const char *cure)
{
    text_copy(error->cure, sizeof error->cure, cure);
    return false;
}

ErrorText error_text(const Error *error)
{
    ErrorText result;
    bool has_detail = error->detail[0];
    text_format(result.text, sizeof result.text, "%s%s%s%s%s%s", error->problem,
                error->cure[0] ? ". " : "", error->cure, has_detail ? " (" : "", error->detail,
                has_detail ? ")" : "");
    return result;
}
