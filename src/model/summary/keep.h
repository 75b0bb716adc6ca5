/* For values that must outlive their snapshot. An unknown value leaves the kept one alone. */
#pragma once

#include "base/utf8.h"
#include "model/schema/value.h"

#define KEEP_TEXT(field, value) keep_text(field, sizeof(field), value)

static inline void keep_text(char *field, size_t size, Value value)
{
    if (value_known(value) && strncmp(field, value.text, size - UTF8_MAX_BYTES) != 0)
        utf8_clean(field, size, value.text, strlen(value.text));
}

static inline void keep_known(Value *kept, Value fresh)
{
    if (value_known(fresh))
        *kept = fresh;
}
