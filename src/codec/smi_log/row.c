#include "codec/smi_log/row.h"

#include "base/hash.h"

#include <stdlib.h>

static RowValue *find(const Row *row, const Metric *metric)
{
    for (RowValue *entry = row->values; entry < row->values + row->count; entry++)
        if (entry->metric == metric)
            return entry;
    return NULL;
}

void row_set(Row *row, const Metric *metric, Value value)
{
    RowValue *entry = find(row, metric);
    if (!entry && row->count < ROW_MOST_VALUES)
        row->values[row->count++] = (RowValue){metric, value};
    else if (entry && !value_known(entry->value))
        entry->value = value;
}

Value row_get(const Row *row, const Metric *metric)
{
    const RowValue *entry = find(row, metric);
    return entry ? entry->value : (Value){0};
}

void row_fill(const Row *row, const Scope *scope, void *record)
{
    for (const RowValue *entry = row->values; entry < row->values + row->count; entry++) {
        uintptr_t place = (uintptr_t)entry->metric - (uintptr_t)scope->metrics;
        if (place < scope->count * sizeof(Metric) &&
            !value_known(metric_get(entry->metric, record)))
            metric_set(entry->metric, record, entry->value);
    }
}

/* With its NUL; 0 for any other value. */
static size_t text_size(const RowValue *entry)
{
    bool is_text = entry->metric->unit == UNIT_TEXT && value_known(entry->value);
    return is_text ? strlen(entry->value.text) + 1 : 0;
}

uint64_t row_hash(const Row *row)
{
    uint64_t hash = HASH_START;
    for (const RowValue *entry = row->values; entry < row->values + row->count; entry++) {
        size_t size = text_size(entry);
        double number = size ? 0 : value_or_nan(entry->value);
        hash = size ? hash_bytes(hash, entry->value.text, size)
                    : hash_bytes(hash, &number, sizeof number);
    }
    return hash;
}

size_t row_copy_size(const Row *row)
{
    size_t size = sizeof *row + row->count * sizeof *row->values;
    for (size_t i = 0; i < row->count; i++)
        size += text_size(&row->values[i]);
    return size;
}

Row *row_copy(const Row *row)
{
    Row *copy = malloc(row_copy_size(row));
    if (!copy)
        return NULL;
    *copy = *row;
    copy->values = memcpy(copy + 1, row->values, row->count * sizeof *row->values);
    char *texts = (char *)(copy->values + copy->count);
    for (RowValue *entry = copy->values; entry < copy->values + copy->count; entry++) {
        size_t size = text_size(entry);
        if (size)
            entry->value.text = memcpy(texts, entry->value.text, size);
        texts += size;
    }
    return copy;
}
