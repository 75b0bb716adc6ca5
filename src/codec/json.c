#include "codec/json.h"

#include "base/format.h"

static void separate(Buffer *out)
{
    if (out->length && !strchr("{[:\n", out->data[out->length - 1]))
        buffer_add_char(out, ',');
}

static void add_bare(Buffer *out, const char *text)
{
    separate(out);
    buffer_add_text(out, text);
}

void json_open(Buffer *out, char bracket)
{
    separate(out);
    buffer_add_char(out, bracket);
}

void json_close(Buffer *out, char bracket)
{
    buffer_add_char(out, bracket);
}

void json_text(Buffer *out, const char *text)
{
    add_bare(out, text ? "\"" : "null");
    if (!text)
        return;
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        buffer_add(out, text, plain);
        text += plain;
        if (*text == '"' || *text == '\\')
            buffer_add(out, (char[]){'\\', *text++}, 2);
        else if (*text)
            buffer_printf(out, "\\u%04x", *text++);
    }
    buffer_add_char(out, '"');
}

void json_key(Buffer *out, const char *key)
{
    json_text(out, key);
    buffer_add_char(out, ':');
}

void json_pair(Buffer *out, const char *key, const char *text)
{
    json_key(out, key);
    json_text(out, text);
}

void json_pair_if_any(Buffer *out, const char *key, const char *text)
{
    json_pair(out, key, *text ? text : NULL);
}

void json_number(Buffer *out, double number, int decimals)
{
    add_bare(out, isfinite(number) ? format_decimal(number, decimals).text : "null");
}

void json_bool(Buffer *out, bool truth)
{
    add_bare(out, truth ? "true" : "false");
}

static void add_flags(Buffer *out, UnitId unit, uint64_t flags)
{
    json_open(out, '[');
    for (const char *name; (name = unit_next_flag(unit, &flags));)
        json_text(out, name);
    json_close(out, ']');
}

static void json_value(Buffer *out, UnitId unit, Value value)
{
    if (!value_known(value)) {
        json_text(out, NULL);
        return;
    }
    switch (unit_get(unit)->type) {
    case TYPE_TEXT:
        json_text(out, value.text);
        break;
    case TYPE_BOOLEAN:
        json_bool(out, value_true(value));
        break;
    case TYPE_NUMBER:
        json_number(out, value.number, unit_get(unit)->decimals);
        break;
    case TYPE_TIME:
        json_text(out, format_timestamp(value.number).text);
        break;
    case TYPE_CHOICE:
        json_text(out, unit_choice_name(unit, value_int(value)));
        break;
    case TYPE_STATS: /* only nvidia-smi's formats ask for these */
        json_text(out, NULL);
        break;
    case TYPE_FLAGS:
        add_flags(out, unit, (uint64_t)value.number);
        break;
    }
}

void json_field(Buffer *out, const char *key, UnitId unit, Value value)
{
    json_key(out, key);
    json_value(out, unit, value);
}

void json_metrics(Buffer *out, const Metric *const *metrics, size_t count, const void *record)
{
    for (size_t i = 0; i < count; i++)
        json_field(out, metrics[i]->key, metrics[i]->unit, metric_get(metrics[i], record));
    json_key(out, "unknown");
    json_open(out, '{');
    for (size_t i = 0; i < count; i++) {
        const char *reason = value_unknown_reason(metric_get(metrics[i], record));
        if (reason)
            json_pair(out, metrics[i]->key, reason);
    }
    json_close(out, '}');
}

void json_record(Buffer *out, const Scope *scope, const void *record, MetricGroups groups)
{
    const Metric *metrics[SCOPE_MOST_METRICS];
    size_t count = 0;
    METRIC_EACH (metric, scope)
        if (metric->group & groups)
            metrics[count++] = metric;
    json_metrics(out, metrics, count, record);
}
