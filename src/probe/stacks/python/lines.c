#include "probe/stacks/python/lines.h"

#include <limits.h>

/* 3.9: pairs of steps, in bytes and in lines, to where the next line begins. */
static int64_t find_in_steps(const LineTable *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i + 1 < table->size && (offset -= table->bytes[i]) >= 0; i += 2)
        line += (int8_t)table->bytes[i + 1];
    return line;
}

/* 3.10: pairs of a range's length in bytes, and the step to its line. */
static int64_t find_in_ranges(const LineTable *table, int64_t offset)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        bool has_line = (int8_t)table->bytes[i + 1] != INT8_MIN;
        line += has_line ? (int8_t)table->bytes[i + 1] : 0;
        if ((offset -= table->bytes[i]) < 0)
            return has_line ? line : 0;
    }
    return 0;
}

enum {
    STARTS_ENTRY = 0x80,
    CONTINUES_NUMBER = 0x40,
    FORM_SAME_LINE = 10, /* the next two forms step one and two lines on */
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    FORM_NO_LINE = 15,
};

/* Six bits a byte, the lowest first. The lowest bit of all is the sign. */
static int64_t signed_number_at(const LineTable *table, size_t at)
{
    int64_t number = 0;
    for (int shift = 0; at < table->size && shift < 36; shift += 6) {
        number |= (int64_t)(table->bytes[at] % CONTINUES_NUMBER) << shift;
        if (!(table->bytes[at++] & CONTINUES_NUMBER))
            break;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* From 3.11: entries whose first byte has their form, and how many instructions they cover. */
static int64_t find_in_locations(const LineTable *table, int64_t index)
{
    int64_t line = table->first_line;
    for (size_t i = 0; i < table->size; i++) {
        if (!(table->bytes[i] & STARTS_ENTRY))
            continue;
        int form = table->bytes[i] >> 3 & 0xF;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += signed_number_at(table, i + 1);
        else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_SAME_LINE;
        if ((index -= (table->bytes[i] & 7) + 1) < 0)
            return form == FORM_NO_LINE ? 0 : line;
    }
    return 0;
}

int line_table_find(const LineTable *table, int minor, int64_t index)
{
    int64_t line = index < 0     ? table->first_line
                   : minor == 9  ? find_in_steps(table, 2 * index)
                   : minor == 10 ? find_in_ranges(table, 2 * index)
                                 : find_in_locations(table, index);
    return line > 0 && line <= INT_MAX ? (int)line : 0;
}
