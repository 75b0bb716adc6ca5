/* Small helpers for C strings, and strict parsers for what users and /proc write. */
#pragma once

#include "base/common.h"

#include <string.h>

/* A part of someone else's string, with no NUL of its own. */
typedef struct {
    const char *start;
    size_t length;
} Span;

static inline Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static inline bool span_equal(Span a, Span b)
{
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

static inline bool span_is(Span span, const char *text)
{
    return span_equal(span, span_of(text));
}

/* Letters are ASCII's. */
bool span_equal_any_case(Span a, Span b);

bool span_starts_with(Span span, const char *prefix);

/* True of an empty one too. */
bool span_has_only_digits(Span span);

/* What follows the last slash. */
Span span_basename(Span path);

/* Takes the next run of characters that are not `separators`; false when none is left. */
bool text_next_token(const char **cursor, const char *separators, Span *token);

/* Which of a list's tokens the word is, from 0; negative if none. */
int text_position(const char *list, const char *separators, const char *word);
int text_position_any_case(const char *list, const char *separators, Span word);

/* Which of the names it is, from 0; `count` if none. */
size_t span_position(Span name, const char *const *names, size_t count);

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);

/* What follows the first `marker` in `text`, or NULL. */
const char *text_after(const char *text, const char *marker);

/* These cut what does not fit, and always end the destination with a NUL. */
void text_copy(char *destination, size_t size, const char *source);
void text_copy_span(char *destination, size_t size, Span source);
PRINTF_LIKE(3) void text_format(char *destination, size_t size, const char *format, ...);

/* The ending that makes a regular noun agree with a count. */
const char *text_plural(size_t count);

/* Each accepts only the whole text, and leaves the result alone when it returns false. */
bool parse_index(Span text, int *number);              /* digits alone, up to INT_MAX */
bool parse_range(Span text, int *first, int *last);    /* 3, or 3-5 */
bool parse_seconds(const char *text, double *seconds); /* 0.5, 250ms, 30s, 5m, 2h, 1d, 1w */
bool parse_bytes(const char *text, double *bytes);     /* 512M, 1.5G, 20GiB: powers of 1024 */
