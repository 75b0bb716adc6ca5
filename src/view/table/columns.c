#include "view/table/columns.h"

static const Metric *find_column(Span name, Error *error)
{
    static const char *const aliases[][2] = {
        {"mem", "gpu_memory_bytes"},
        {"memory", "gpu_memory_bytes"},
        {"gpu_memory", "gpu_memory_bytes"},
        {"sm", "sm_percent"},
        {"cpu", "cpu_percent"},
        {"enc", "encoder_percent"},
        {"dec", "decoder_percent"},
        {"cmd", "command"},
        {"comm", "name"},
    };
    Span key = name;
    TABLE_EACH (alias, aliases)
        if (span_is(name, (*alias)[0]))
            key = span_of((*alias)[1]);
    const Metric *metric = metric_find(&process_scope, key);
    if (!metric)
        error_set(error, ERROR_USAGE,
                  "no column is called '%.*s'; 'warptop fields process' lists them",
                  (int)name.length, name.start);
    return metric;
}

bool columns_include(const Columns *columns, const Metric *metric)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i] == metric)
            return true;
    return false;
}

MetricGroups columns_groups(const Columns *columns, const Metric *sorted_by)
{
    MetricGroups groups = sorted_by ? sorted_by->group : 0;
    for (size_t i = 0; i < columns->count; i++)
        groups |= columns->items[i]->group;
    return groups & ~GROUP_MERGED;
}

static void append(Columns *columns, const Metric *metric)
{
    if (!columns_include(columns, metric))
        columns->items[columns->count++] = metric;
}

void columns_add(Columns *columns, const Metric *metric)
{
    if (columns_include(columns, metric))
        return;
    const Metric *command = PROCESS_METRIC(command);
    bool ends_in_command = columns->count && columns->items[columns->count - 1] == command;
    columns->count -= ends_in_command;
    append(columns, metric);
    if (ends_in_command)
        append(columns, command);
}

void columns_remove(Columns *columns, const Metric *metric)
{
    size_t kept = 0;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->items[i] != metric)
            columns->items[kept++] = columns->items[i];
    columns->count = kept;
}

bool columns_parse(Columns *columns, const char *list, Error *error)
{
    columns->count = 0;
    for (Span name; text_next_token(&list, ", ", &name);) {
        const Metric *metric = find_column(name, error);
        if (!metric)
            return false;
        append(columns, metric);
    }
    return columns->count || error_set(error, ERROR_USAGE, "the list of columns is empty");
}

void columns_to_list(const Columns *columns, Buffer *list)
{
    for (size_t i = 0; i < columns->count; i++)
        buffer_printf(list, "%s%s", i ? "," : "", columns->items[i]->key);
}

/* Whether any process has a value here that is worth a column. */
static bool is_informative(const Snapshot *snapshot, const Metric *metric)
{
    ARRAY_EACH (process, snapshot->processes) {
        Value value = metric_get(metric, process);
        bool obvious = !value_known(value) ||
                       (metric->unit == UNIT_PROCESS_TYPE && value_int(value) == PROCESS_COMPUTE) ||
                       (metric->unit == UNIT_PERCENT && value.number == 0);
        if (!obvious)
            return true;
    }
    return false;
}

void columns_choose(Columns *columns, const Snapshot *snapshot, const Snapshot *ended, int width)
{
    const struct {
        const Metric *metric;
        int from_width;
        bool only_if_informative;
    } candidates[] = {
        {PROCESS_METRIC(host), 0, true},
        {PROCESS_METRIC(gpu), 0},
        {PROCESS_METRIC(pid), 0},
        {PROCESS_METRIC(user), 50},
        {PROCESS_METRIC(type), 100, true},
        {PROCESS_METRIC(job_id), 80, true},
        {PROCESS_METRIC(rank), 70, true},
        {PROCESS_METRIC(container_id), 170, true},
        {PROCESS_METRIC(sm_percent), 0},
        {PROCESS_METRIC(memory_bus_percent), 120},
        {PROCESS_METRIC(encoder_percent), 140, true},
        {PROCESS_METRIC(decoder_percent), 140, true},
        {PROCESS_METRIC(gpu_memory_bytes), 0},
        {PROCESS_METRIC(cpu_percent), 60},
        {PROCESS_METRIC(rss_bytes), 110},
        {PROCESS_METRIC(rss_percent), 130},
        {PROCESS_METRIC(run_seconds), 76},
        {PROCESS_METRIC(command), 0},
    };
    columns->count = 0;
    TABLE_EACH (row, candidates)
        if (width >= row->from_width &&
            (!row->only_if_informative || is_informative(snapshot, row->metric) ||
             (ended && is_informative(ended, row->metric))))
            append(columns, row->metric);
}

SortOrder sort_order_for(const Metric *metric)
{
    bool is_quantity = unit_get(metric->unit)->type == TYPE_NUMBER && metric->unit != UNIT_ID;
    return (SortOrder){metric, is_quantity};
}

bool sort_order_parse(SortOrder *order, const char *text, Error *error)
{
    bool has_sign = *text == '+' || *text == '-';
    const Metric *metric = find_column(span_of(text + has_sign), error);
    if (metric)
        *order = has_sign ? (SortOrder){metric, *text == '-'} : sort_order_for(metric);
    return metric;
}
