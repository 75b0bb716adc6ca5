#include "codec/snapshot_parse.h"

#include "codec/json_scan.h"
#include "model/snapshot/tables.h"

/* Far beyond any machine. They bound the memory, and the work of rules that compare records. */
enum {
    MOST_GPUS = 256,
    MOST_RECORDS = 16384
};

typedef struct {
    const char *cursor;
    Snapshot *snapshot;
    const Table *table; /* the one at hand */
    double schema;
} Scan;

static bool take_row(void *context)
{
    Scan *scan = context;
    void *record = table_count(scan->table, scan->snapshot) < MOST_RECORDS
                       ? table_push(scan->table, scan->snapshot)
                       : NULL;
    return record && json_take_record(&scan->cursor, scan->table->scope, record, scan->snapshot,
                                      NULL, NULL, NULL);
}

static bool take_gpu_extra(Span key, void *context)
{
    Scan *scan = context;
    scan->table = &snapshot_tables[TABLE_MIGS];
    return span_is(key, "mig") ? json_take_array(&scan->cursor, take_row, scan)
                               : json_skip_value(&scan->cursor);
}

static bool take_gpu(void *context)
{
    Scan *scan = context;
    Gpu *gpu = scan->snapshot->gpus.count < MOST_GPUS ? ARRAY_PUSH(scan->snapshot->gpus) : NULL;
    if (!gpu || !json_take_record(&scan->cursor, &gpu_scope, gpu, scan->snapshot, NULL,
                                  take_gpu_extra, scan))
        return false;
    if (!value_known(gpu->state))
        gpu->state = value_number(GPU_STALE);
    return value_int(gpu->index) >
           (gpu == scan->snapshot->gpus.items ? -1 : value_int(gpu[-1].index));
}

static bool take_time(Scan *scan)
{
    Value time = {0};
    bool ok = json_take_metric(&scan->cursor, PROCESS_METRIC(start_time), scan->snapshot, &time);
    scan->snapshot->time = value_or_nan(time);
    return ok;
}

static bool take_origin(Scan *scan)
{
    Span name;
    if (!json_take_string(&scan->cursor, &name))
        return false;
    for (Origin origin = ORIGIN_LIVE; origin <= ORIGIN_DEMO; origin++)
        if (span_is(name, origin_name(origin)))
            scan->snapshot->origin = origin;
    return true;
}

static bool take_member(Span key, void *context)
{
    Scan *scan = context;
    Snapshot *snapshot = scan->snapshot;
    if (span_is(key, "schema"))
        return json_take_number(&scan->cursor, &scan->schema) && scan->schema == SNAPSHOT_SCHEMA;
    if (span_is(key, "time"))
        return take_time(scan);
    if (span_is(key, "source"))
        return take_origin(scan);
    if (span_is(key, "interval_seconds"))
        return json_take_number(&scan->cursor, &snapshot->interval);

    scan->table = table_named(key, SAMPLED | RECORDED);
    if (!scan->table)
        return json_skip_value(&scan->cursor);
    if (scan->table->id == TABLE_HOST)
        return take_row(scan);
    snapshot->rows |= scan->table->id == TABLE_ANCESTORS ? ROWS_ANCESTORS : 0;
    return json_take_array(&scan->cursor, scan->table->id == TABLE_GPUS ? take_gpu : take_row,
                           scan);
}

SnapshotParse snapshot_parse(const char *line, Snapshot *snapshot)
{
    snapshot_clear(snapshot);
    snapshot->time = NAN;
    Scan scan = {line, snapshot};
    bool ok = json_take_object(&scan.cursor, take_member, &scan) && !json_peek(&scan.cursor);
    if (scan.schema > SNAPSHOT_SCHEMA)
        return SNAPSHOT_TOO_NEW;

    /* A kind of finding that a later version has added cannot be shown here. */
    ARRAY_KEEP(finding, snapshot->findings,
               value_known(finding->kind) && value_known(finding->message));
    bool is_whole = scan.schema == SNAPSHOT_SCHEMA && !isnan(snapshot->time) &&
                    value_known(snapshot->host.state) && !(snapshot->groups & GROUP_MERGED) &&
                    snapshot->interval >= 0 && snapshot->interval < 1e9;
    return ok && is_whole ? SNAPSHOT_PARSED : SNAPSHOT_MALFORMED;
}
