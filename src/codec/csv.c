#include "codec/csv.h"

#include "base/format.h"

static bool starts_formula(const char *text)
{
    static const char *const wide_forms[] = {"＝", "＋", "－", "＠"};
    text += strspn(text, " ");
    TABLE_EACH (form, wide_forms)
        if (strncmp(text, *form, strlen(*form)) == 0)
            return true;
    return *text && strchr("=+-@\t\r", *text);
}

void csv_text(Buffer *out, const char *text)
{
    /* Where the list separator is a semicolon, a spreadsheet starts a new cell after one. */
    bool quoted = strpbrk(text, ",;\"\n\r");
    if (quoted)
        buffer_add_char(out, '"');
    for (const char *byte = text; *byte; byte++) {
        if ((byte == text || byte[-1] == ';') && starts_formula(byte))
            buffer_add_char(out, '\'');
        buffer_add_repeated(out, *byte, *byte == '"' ? 2 : 1);
    }
    buffer_add_text(out, quoted ? "\"," : ",");
}

static void add_plain(Buffer *out, UnitId unit, Value value)
{
    switch (unit_get(unit)->type) {
    case TYPE_BOOLEAN:
        buffer_add_text(out, value_true(value) ? "true" : "false");
        break;
    case TYPE_TIME:
        buffer_add_text(out, format_timestamp(value.number).text);
        break;
    case TYPE_CHOICE:
        buffer_add_text(out, unit_choice_name(unit, value_int(value)));
        break;
    case TYPE_FLAGS:
        unit_add_flag_names(out, unit, (uint64_t)value.number, " ");
        break;
    case TYPE_STATS:
        buffer_printf(out, "%.3f %.0f %.3f %.3f %.3f", value.stats->seconds, value.stats->count,
                      value.stats->highest, value.stats->lowest, value.stats->mean);
        break;
    default:
        buffer_add_text(out, format_decimal(value.number, unit_get(unit)->decimals).text);
    }
}

void csv_value(Buffer *out, UnitId unit, Value value)
{
    if (unit == UNIT_TEXT) {
        csv_text(out, value_text_or(value, ""));
        return;
    }
    if (value_known(value))
        add_plain(out, unit, value);
    buffer_add_char(out, ',');
}

void csv_end_row(Buffer *out)
{
    if (out->length && out->data[out->length - 1] == ',')
        buffer_truncate(out, out->length - 1);
    if (!out->length || out->data[out->length - 1] == '\n')
        buffer_add_text(out, "\"\""); /* readers would skip a row of one empty cell as blank */
    buffer_add_char(out, '\n');
}
