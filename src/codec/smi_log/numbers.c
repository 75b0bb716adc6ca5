#include "codec/smi_log/numbers.h"

#include <ctype.h>
#include <stdlib.h>

#define DIGITS "0123456789"

bool cell_find_unit(const char *name, UnitId unit, Conversion *conversion)
{
    /* The first of each unit is nvidia-smi's. It writes MB for MiB, so the others follow that. */
    static const struct {
        UnitId unit;
        const char *names;
        Conversion conversion;
    } known[] = {
        {UNIT_PERCENT, "% percent pct", {1}},
        {UNIT_BYTES, "mib mb", {MIB}},
        {UNIT_BYTES, "gib gb", {GIB}},
        {UNIT_BYTES, "kib kb", {1024}},
        {UNIT_BYTES, "b bytes", {1}},
        {UNIT_WATTS, "w watt watts", {1}},
        {UNIT_WATTS, "mw", {1e-3}},
        {UNIT_WATTS, "kw", {1e3}},
        {UNIT_MHZ, "mhz", {1}},
        {UNIT_MHZ, "ghz", {1e3}},
        {UNIT_CELSIUS, "c celsius", {1}},
        {UNIT_CELSIUS, "f", {5 / 9.0, -32 * 5 / 9.0}},
        {UNIT_CELSIUS, "k", {1, -273.15}},
        {UNIT_BYTE_RATE, "mb/s", {1e6}},
        {UNIT_BYTE_RATE, "kb/s", {1e3}},
        {UNIT_BYTE_RATE, "gb/s", {1e9}},
        {UNIT_SECONDS, "s sec seconds", {1}},
        {UNIT_SECONDS, "ms", {1e-3}},
        {UNIT_SECONDS, "min minutes", {60}},
    };
    TABLE_EACH (row, known) {
        if (row->unit == unit && (!*name || text_position(row->names, " ", name) >= 0)) {
            *conversion = row->conversion;
            return true;
        }
    }
    if (!*name)
        *conversion = (Conversion){1};
    return !*name;
}

/* The length of the mark that stands here before a digit; 0 if none does. */
static size_t mark_length(const char *text)
{
    size_t length = text_starts_with(text, "\xE2\x80\xAF")
                        ? 3 /* French typography's narrow space */
                    : *text && strchr(".,' ", *text) ? 1
                                                     : 0;
    return isdigit((unsigned char)text[length]) ? length : 0;
}

bool cell_read_number(const char *cell, CellNumber *result)
{
    char plain[64];
    size_t length = strspn(cell, DIGITS);
    const char *cursor = cell + length;
    if (!length || length >= sizeof plain)
        return false;
    memcpy(plain, cell, length);
    *result = (CellNumber){0};

    char group_mark = 0;
    bool may_group = length <= 3 && *cell != '0';
    for (size_t skip; !result->decimal_mark && (skip = mark_length(cursor));) {
        size_t digits = strspn(cursor + skip, DIGITS);
        bool groups = may_group && digits == 3 && (!group_mark || group_mark == *cursor);
        if ((!groups && !strchr(".,", *cursor)) || length + digits + 1 >= sizeof plain)
            return false;
        if (groups && !group_mark && strchr(".,", *cursor) && !mark_length(cursor + 1 + digits))
            result->unclear_mark = *cursor;
        else if (groups)
            group_mark = *cursor;
        else
            result->decimal_mark = *cursor;
        if (result->unclear_mark || result->decimal_mark)
            plain[length++] = '.';
        memcpy(plain + length, cursor + skip, digits);
        length += digits;
        cursor += skip + digits;
    }

    size_t exponent = *cursor == 'e' || *cursor == 'E' ? 1 + strspn(cursor + 1, "+-" DIGITS) : 0;
    if (exponent > 1 && length + exponent < sizeof plain) {
        memcpy(plain + length, cursor, exponent);
        length += exponent;
        cursor += exponent;
        result->unclear_mark = 0;
    }
    plain[length] = '\0';
    result->number = strtod(plain, NULL);
    result->unit = cursor;
    return true;
}
