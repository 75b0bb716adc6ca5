/* For other programs' formats, which count characters, not columns, and show local times. */
#pragma once

#include "base/buffer.h"
#include "base/format.h"

#define TIME_AS_CTIME "%a %b %e %H:%M:%S %Y"

int count_characters(const char *text);

/* What is left of the text after `count` characters. */
const char *skip_characters(const char *text, int count);

/* Adds the text, and spaces up to `width` characters. */
void add_padded(Buffer *out, const char *text, int width);

/* As strftime, in the local time zone. */
Formatted format_local_time(const char *format, double unix_seconds);

/* The first `digits` digits of a time's fraction of a second. */
Formatted format_subseconds(double unix_seconds, int digits);
