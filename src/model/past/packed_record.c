#include "model/past/packed_record.h"

/* A value is one of these bytes and what it announces, or else the status of an unknown one. A
 * change is the metric's position, and a value. */
enum {
    FORM_TEXT = VALUE_STATUS_COUNT,
    FORM_DOUBLE,
    FORM_FLOAT,
    FORM_BYTE
};
_Static_assert(SCOPE_MOST_METRICS <= UINT8_MAX, "a metric's position takes one byte");

static void write_value(Buffer *out, const Metric *metric, Value value, bool may_round)
{
    if (!value_known(value) || metric->unit == UNIT_SAMPLE_STATS) {
        buffer_add_char(out, (char)(value_known(value) ? VALUE_NONE : value.status));
    } else if (metric->unit == UNIT_TEXT) {
        buffer_add_char(out, FORM_TEXT);
        buffer_add(out, value.text, strlen(value.text) + 1);
    } else if (value.number >= 0 && value.number <= UINT8_MAX &&
               (uint8_t)value.number == value.number) {
        buffer_add(out, (uint8_t[]){FORM_BYTE, (uint8_t)value.number}, 2);
    } else if (may_round || (float)value.number == value.number) {
        buffer_add_char(out, FORM_FLOAT);
        buffer_add(out, &(float){(float)value.number}, sizeof(float));
    } else {
        buffer_add_char(out, FORM_DOUBLE);
        buffer_add(out, &value.number, sizeof value.number);
    }
}

static inline Value read_value(const char **cursor)
{
    const char *bytes = *cursor + 1;
    float rounded;
    double exact;
    switch (*(*cursor)++) {
    case FORM_TEXT:
        *cursor += strlen(bytes) + 1;
        return value_text(bytes);
    case FORM_BYTE:
        return value_number((uint8_t) * (*cursor)++);
    case FORM_FLOAT:
        *cursor += sizeof rounded;
        memcpy(&rounded, bytes, sizeof rounded);
        return value_number(rounded);
    case FORM_DOUBLE:
        *cursor += sizeof exact;
        memcpy(&exact, bytes, sizeof exact);
        return value_number(exact);
    default:
        return value_unknown((ValueStatus)bytes[-1]);
    }
}

void packed_record_write(Buffer *out, const Scope *scope, const void *record)
{
    METRIC_EACH (metric, scope)
        write_value(out, metric, metric_get(metric, record), false);
}

void packed_record_write_changes(Buffer *out, const Scope *scope, const char *packed,
                                 const void *record)
{
    const Value *values = record;
    for (size_t i = 0; i < scope->count; i++) {
        bool was_text = *packed == FORM_TEXT;
        Value was = read_value(&packed);
        if (was.status == values[i].status &&
            (!value_known(was) ||
             (was_text ? strcmp(was.text, values[i].text) == 0 : was.number == values[i].number)))
            continue;
        const Metric *metric = &scope->metrics[i];
        buffer_add_char(out, (char)i);
        write_value(out, metric, values[i],
                    metric->aggregate == AGGREGATE_MEAN || metric->unit == UNIT_SECONDS);
    }
}

void packed_record_read(const Scope *scope, const char *packed, Span changes, void *record)
{
    METRIC_EACH (metric, scope)
        metric_set(metric, record, read_value(&packed));
    for (const char *cursor = changes.start; cursor < changes.start + changes.length;) {
        const Metric *metric = &scope->metrics[(unsigned char)*cursor++];
        metric_set(metric, record, read_value(&cursor));
    }
}
