#include "codec/recording/sample.h"

#include "codec/json_scan.h"

static ValueStatus status_of(char mark)
{
    for (ValueStatus status = VALUE_UNSUPPORTED; status < VALUE_STATUS_COUNT; status++)
        if (mark == recording_unknown_marks[status][0])
            return status;
    return VALUE_STALE;
}

static bool take_cell(const char **cursor, const Metric *metric, void *record)
{
    Span mark;
    double number;
    if (!metric || json_peek(cursor) == 'n')
        return json_skip_value(cursor);
    if (json_take_string(cursor, &mark))
        metric_set(metric, record, value_unknown(status_of(*mark.start)));
    else if (json_take_number(cursor, &number))
        metric_set(metric, record, metric_checked(metric, number));
    else
        return false;
    return true;
}

static bool take_row(const char **cursor, const RecordingParser *parser, const Table *kind,
                     Snapshot *snapshot)
{
    const TableParser *table = &parser->tables[kind->id];
    double number;
    if (!json_take(cursor, '[') || !json_take_number(cursor, &number) ||
        !(number >= 0 && number < (double)table->described.count))
        return false;
    const void *description = table->described.items[(size_t)number];
    void *record = description ? table_push(kind, snapshot) : NULL;
    if (!record)
        return false;

    memcpy(record, description, kind->record_size);
    snapshot_adopt_texts(snapshot, kind->scope, record);
    ARRAY_EACH (column, table->columns)
        if (!json_take(cursor, ',') || !take_cell(cursor, *column, record))
            return false;
    return json_take(cursor, ']');
}

static bool take_member(const char **cursor, const RecordingParser *parser, Snapshot *snapshot)
{
    Span key;
    if (!json_take_key(cursor, &key))
        return false;
    if (span_is(key, "time") || span_is(key, "uptime"))
        return json_take_number(cursor, span_is(key, "time") ? &snapshot->time : &snapshot->uptime);

    const Table *table = table_named(key, RECORDED);
    if (!table)
        return json_skip_value(cursor);
    bool ok = json_take(cursor, '[');
    if (ok && json_peek(cursor) != ']')
        while ((ok = take_row(cursor, parser, table, snapshot)) && json_take(cursor, ','))
            continue;
    return ok && json_take(cursor, ']');
}

static void derive_left_out(const Snapshot *snapshot)
{
    EACH_PROCESS_ROW (process, snapshot) {
        process->rss_percent = value_percent(process->rss_bytes, snapshot->host.memory_total_bytes);
        process->run_seconds = process->start_time;
        if (value_known(process->start_time))
            process->run_seconds.number = MAX(snapshot->time - process->start_time.number, 0);
    }
}

bool sample_parse(const RecordingParser *parser, const char *line, Snapshot *snapshot)
{
    snapshot_clear(snapshot);
    snapshot->origin = parser->origin;
    snapshot->interval = parser->subject.interval;
    snapshot->groups = RECORDING_GROUPS;
    snapshot->rows = RECORDING_ROWS;
    bool ok = json_take(&line, '{');
    while (ok && (ok = take_member(&line, parser, snapshot)) && json_take(&line, ','))
        continue;

    /* Views count on these. */
    ARRAY_KEEP(gpu, snapshot->gpus, value_known(gpu->index) && value_known(gpu->state));
    ARRAY_KEEP(finding, snapshot->findings,
               value_known(finding->kind) && value_known(finding->message));
    derive_left_out(snapshot);
    snapshot->groups |= snapshot->stacks.count ? GROUP_STACKS : 0;
    snapshot->groups |= snapshot->traces.count ? GROUP_TRACES | GROUP_KERNELS : 0;
    snapshot->groups |= snapshot->allocations.count ? GROUP_ALLOCATIONS : 0;
    snapshot->groups |= snapshot->phases.count ? GROUP_PHASES : 0;
    return ok && json_take(&line, '}') && !json_peek(&line) && snapshot->time >= 0 &&
           snapshot->time < 1e11 && fabs(snapshot->uptime) < 1e11;
}
