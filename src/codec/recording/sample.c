#include "codec/recording/sample.h"

#include <limits.h>

enum {
    MOST_EXACT_DIGITS = 15,
    DEEPEST_NESTING = 64
};

Value sample_checked(const Metric *metric, double number)
{
    bool is_small = (metric->unit == UNIT_ID && metric != PROCESS_METRIC(start_ticks) &&
                     metric != PROCESS_METRIC(uid)) ||
                    (metric->unit == UNIT_COUNT && metric->aggregate != AGGREGATE_COUNTER) ||
                    unit_get(metric->unit)->name_count;
    return number >= 0 && number <= (is_small ? INT_MAX : 1e16) ? value_number(number)
                                                                : value_unknown(VALUE_STALE);
}

ValueStatus sample_status_of(char mark)
{
    for (ValueStatus status = VALUE_UNSUPPORTED; status < VALUE_STATUS_COUNT; status++)
        if (mark == recording_unknown_marks[status][0])
            return status;
    return VALUE_STALE;
}

static char peek(const char **cursor)
{
    while (**cursor == ' ' || **cursor == '\t')
        ++*cursor;
    return **cursor;
}

static bool take(const char **cursor, char expected)
{
    bool matches = peek(cursor) == expected;
    *cursor += matches;
    return matches;
}

static bool take_string(const char **cursor, Span *contents)
{
    if (!take(cursor, '"'))
        return false;
    const char *end = *cursor;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    *contents = (Span){*cursor, (size_t)(end - *cursor)};
    *cursor = end + (*end == '"');
    return *end == '"';
}

/* Plain decimals are exact without strtod, which would take most of the time. */
static bool take_number(const char **cursor, double *number)
{
    peek(cursor);
    const char *at = *cursor;
    uint64_t digits = 0;
    uint64_t scale = 1;
    for (; *at >= '0' && *at <= '9'; at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (*at == '.')
        for (at++; *at >= '0' && *at <= '9'; at++, scale *= 10)
            digits = digits * 10 + (uint64_t)(*at - '0');
    *number = (double)digits / (double)MAX(scale, 1);

    if (*at == '-' || *at == 'e' || *at == 'E' || at - *cursor > MOST_EXACT_DIGITS) {
        char *end;
        *number = strtod(*cursor, &end);
        at = end;
    }
    bool moved = at != *cursor;
    *cursor = at;
    return moved;
}

/* For what a later version may add. */
static bool skip_value(const char **cursor)
{
    for (int depth = 0; depth < DEEPEST_NESTING;) {
        Span unused;
        char next = peek(cursor);
        if (!next || (next == '"' && !take_string(cursor, &unused)))
            return false;
        if (!depth && strchr(",]}", next))
            return true;
        depth += (next == '[' || next == '{') - (next == ']' || next == '}');
        *cursor += next != '"';
    }
    return false;
}

static bool take_cell(const char **cursor, const Metric *metric, void *record)
{
    Span mark;
    double number;
    if (!metric || peek(cursor) == 'n')
        return skip_value(cursor);
    if (take_string(cursor, &mark))
        metric_set(metric, record, value_unknown(sample_status_of(*mark.start)));
    else if (take_number(cursor, &number))
        metric_set(metric, record, sample_checked(metric, number));
    else
        return false;
    return true;
}

static bool take_row(const char **cursor, const RecordingParser *parser, TableId id,
                     Snapshot *snapshot)
{
    const TableParser *table = &parser->tables[id];
    double number;
    if (!take(cursor, '[') || !take_number(cursor, &number) ||
        !(number >= 0 && number < (double)table->described.count))
        return false;
    const void *description = table->described.items[(size_t)number];
    void *record = description ? recording_table_push(snapshot, id) : NULL;
    if (!record)
        return false;

    memcpy(record, description, recording_tables[id].record_size);
    snapshot_adopt_texts(snapshot, recording_tables[id].scope, record);
    ARRAY_EACH (column, table->columns)
        if (!take(cursor, ',') || !take_cell(cursor, *column, record))
            return false;
    return take(cursor, ']');
}

static bool take_member(const char **cursor, const RecordingParser *parser, Snapshot *snapshot)
{
    Span key;
    if (!take_string(cursor, &key) || !take(cursor, ':'))
        return false;
    if (span_is(key, "time") || span_is(key, "uptime"))
        return take_number(cursor, span_is(key, "time") ? &snapshot->time : &snapshot->uptime);

    TableId id = 0;
    while (id < TABLE_COUNT && !span_is(key, recording_tables[id].name))
        id++;
    if (id == TABLE_COUNT)
        return skip_value(cursor);
    bool ok = take(cursor, '[');
    if (ok && peek(cursor) != ']')
        while ((ok = take_row(cursor, parser, id, snapshot)) && take(cursor, ','))
            continue;
    return ok && take(cursor, ']');
}

static void derive_left_out(const Snapshot *snapshot, const ProcessList *list)
{
    ARRAY_EACH (process, *list) {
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
    bool ok = take(&line, '{');
    while (ok && (ok = take_member(&line, parser, snapshot)) && take(&line, ','))
        continue;

    /* Views count on these. */
    ARRAY_KEEP(gpu, snapshot->gpus, value_known(gpu->index) && value_known(gpu->state));
    ARRAY_KEEP(finding, snapshot->findings,
               value_known(finding->kind) && value_known(finding->message));
    derive_left_out(snapshot, &snapshot->processes);
    derive_left_out(snapshot, &snapshot->ancestors);
    return ok && take(&line, '}') && !peek(&line) && snapshot->time >= 0 && snapshot->time < 1e11 &&
           fabs(snapshot->uptime) < 1e11;
}
