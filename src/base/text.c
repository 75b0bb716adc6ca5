#include "base/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool span_equal_any_case(Span a, Span b)
{
    return a.length == b.length && (!a.length || strncasecmp(a.start, b.start, a.length) == 0);
}

bool span_starts_with(Span span, const char *prefix)
{
    span.length = MIN(span.length, strlen(prefix));
    return span_is(span, prefix);
}

bool span_has_only_digits(Span span)
{
    for (size_t i = 0; i < span.length; i++)
        if (span.start[i] < '0' || span.start[i] > '9')
            return false;
    return true;
}

Span span_basename(Span path)
{
    const char *slash = path.length ? memrchr(path.start, '/', path.length) : NULL;
    return slash ? (Span){slash + 1, (size_t)(path.start + path.length - slash - 1)} : path;
}

bool text_next_token(const char **cursor, const char *separators, Span *token)
{
    token->start = *cursor + strspn(*cursor, separators);
    token->length = strcspn(token->start, separators);
    *cursor = token->start + token->length;
    return token->length > 0;
}

int text_position(const char *list, const char *separators, const char *word)
{
    Span token;
    for (int position = 0; text_next_token(&list, separators, &token); position++)
        if (span_is(token, word))
            return position;
    return -1;
}

int text_position_any_case(const char *list, const char *separators, Span word)
{
    Span token;
    for (int position = 0; text_next_token(&list, separators, &token); position++)
        if (span_equal_any_case(token, word))
            return position;
    return -1;
}

size_t span_position(Span name, const char *const *names, size_t count)
{
    size_t position = 0;
    while (position < count && !span_is(name, names[position]))
        position++;
    return position;
}

bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : NULL;
}

void text_copy_span(char *destination, size_t size, Span source)
{
    size_t length = MIN(source.length, size - 1);
    if (length)
        memcpy(destination, source.start, length);
    destination[length] = '\0';
}

void text_copy(char *destination, size_t size, const char *source)
{
    text_copy_span(destination, size, span_of(source));
}

void text_format(char *destination, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(destination, size, format, arguments);
    va_end(arguments);
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

bool parse_index(Span text, int *number)
{
    int64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.start[i] < '0' || text.start[i] > '9')
            return false;
        value = value * 10 + (text.start[i] - '0');
        if (value > INT_MAX)
            return false;
    }
    if (text.length)
        *number = (int)value;
    return text.length > 0;
}

typedef struct {
    const char *suffix;
    double factor;
} Suffix;

static bool parse_quantity(const char *text, const Suffix *suffixes, double *quantity)
{
    char *end;
    double number = strtod(text, &end);
    /* strtod also takes signs, hex, "inf" and "nan", which no one means here. */
    if (end == text || end != text + strspn(text, "0123456789."))
        return false;
    end += strspn(end, " ");
    for (; suffixes->suffix; suffixes++) {
        if (strcasecmp(end, suffixes->suffix) == 0) {
            *quantity = number * suffixes->factor;
            return true;
        }
    }
    return false;
}

bool parse_seconds(const char *text, double *seconds)
{
    static const Suffix suffixes[] = {
        {"", 1},     {"ms", 0.001}, {"s", 1},         {"m", 60}, {"min", 60},
        {"h", 3600}, {"d", 86400},  {"w", 7 * 86400}, {0},
    };
    return parse_quantity(text, suffixes, seconds);
}

bool parse_bytes(const char *text, double *bytes)
{
    static const Suffix suffixes[] = {
        {"", 1},      {"B", 1},         {"K", KIB},        {"KB", KIB},        {"KiB", KIB},
        {"M", MIB},   {"MB", MIB},      {"MiB", MIB},      {"G", GIB},         {"GB", GIB},
        {"GiB", GIB}, {"T", KIB * GIB}, {"TB", KIB * GIB}, {"TiB", KIB * GIB}, {0},
    };
    return parse_quantity(text, suffixes, bytes);
}

bool parse_range(Span text, int *first, int *last)
{
    const char *dash = memchr(text.start, '-', text.length);
    if (!dash)
        return parse_index(text, first) && parse_index(text, last);
    size_t before = (size_t)(dash - text.start);
    return parse_index((Span){text.start, before}, first) &&
           parse_index((Span){dash + 1, text.length - before - 1}, last);
}
