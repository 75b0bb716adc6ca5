/* One value in one file of sysfs. A file that is missing, refused or junk gives an unknown value.
 */
#pragma once

#include "model/schema/value.h"
#include "probe/system/procfs.h"

/* What a failed read says of a value. */
ValueStatus attribute_status(int failure);

/* The file's whole number times `scale`; stale outside 0 to `most`, after scaling. */
Value attribute_number(Procfs *folder, const char *path, double scale, double most);

/* A file such as `vendor`; negative if it has no hexadecimal number. */
long attribute_hex(Procfs *folder, const char *path);

/* Copies the first line, without blanks at its end. False, with an empty text, if there is none. */
bool attribute_text(Procfs *folder, const char *path, char *text, size_t size);

bool attribute_is(Procfs *folder, const char *path, const char *word);
bool attribute_exists(const Procfs *folder, const char *path);

/* For readings such as a limit, which drivers give as 0 when they have none. */
static inline Value value_unless_zero(Value value)
{
    return value_or_nan(value) == 0 ? value_unknown(VALUE_UNSUPPORTED) : value;
}
