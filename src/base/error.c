#include "base/error.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    char raw[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);

    error->kind = kind;
    utf8_clean(error->message, sizeof error->message, raw, strlen(raw));
    return false;
}

bool error_out_of_memory(Error *error)
{
    return error_set(error, ERROR_FAILURE, "out of memory");
}
