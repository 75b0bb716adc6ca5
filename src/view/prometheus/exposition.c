#include "view/prometheus/exposition.h"

#include "base/format.h"

/* Texts are clean, so they have no line break to escape. */
static void add_escaped(Buffer *out, const char *text, const char *special)
{
    while (*text) {
        size_t plain = strcspn(text, special);
        buffer_add(out, text, plain);
        text += plain;
        if (*text)
            buffer_add(out, (char[]){'\\', *text++}, 2);
    }
}

void label_add(Buffer *labels, const char *key, UnitId unit, Value value)
{
    if (!value_known(value))
        return;
    if (labels->length && labels->data[labels->length - 1])
        buffer_add_char(labels, ',');
    buffer_add_text(labels, key);
    buffer_add_text(labels, "=\"");
    ValueType type = unit_get(unit)->type;
    if (type == TYPE_TEXT)
        add_escaped(labels, value.text, "\\\"");
    else
        buffer_add_text(labels, type == TYPE_CHOICE    ? unit_choice_name(unit, value_int(value))
                                : type == TYPE_BOOLEAN ? (value_true(value) ? "true" : "false")
                                                       : format_fixed(value.number, 0).text);
    buffer_add_char(labels, '"');
}

void family_add(Family *family, const char *labels, Value value, double scale)
{
    Buffer *out = family->out;
    if (!value_known(value))
        return;
    if (!family->announced) {
        family->announced = true;
        buffer_printf(out, "# HELP %s ", family->name);
        add_escaped(out, family->help, "\\");
        buffer_printf(out, "\n# TYPE %s %s\n", family->name,
                      family->is_counter ? "counter" : "gauge");
    }
    buffer_add_text(out, family->name);
    if (*labels) {
        buffer_add_char(out, '{');
        buffer_add_text(out, labels);
        buffer_add_char(out, '}');
    }
    double number = value.number * scale;
    buffer_add_char(out, ' ');
    buffer_add_text(out, format_decimal(number, number >= 1e14 ? 0 : number >= 1e6 ? 3 : 6).text);
    buffer_add_char(out, '\n');
}
