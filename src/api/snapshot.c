#include "api/api.h"
#include "codec/export/export.h"
#include "codec/snapshot_json.h"

typedef struct {
    const Scope *scope; /* NULL where the metric table does not describe it */
    const void *records;
    size_t count, record_size;
} Rows;

#define ROWS(scope, array) ((Rows){&(scope), (array).items, (array).count, sizeof *(array).items})

static Rows rows_of(const Snapshot *snapshot, warptop_table table)
{
    switch (table) {
    case WARPTOP_TOP:
        return (Rows){.count = 1};
    case WARPTOP_HOST:
        return (Rows){&host_scope, &snapshot->host, 1, sizeof snapshot->host};
    case WARPTOP_GPUS:
        return ROWS(gpu_scope, snapshot->gpus);
    case WARPTOP_MIGS:
        return ROWS(mig_scope, snapshot->migs);
    case WARPTOP_PROCESSES:
        return ROWS(process_scope, snapshot->processes);
    case WARPTOP_JOBS:
        return ROWS(job_scope, snapshot->jobs);
    case WARPTOP_FINDINGS:
        return ROWS(finding_scope, snapshot->findings);
    default:
        return (Rows){0};
    }
}

static warptop_value get_top(const Snapshot *snapshot, const char *key)
{
    if (text_equal(key, "schema"))
        return api_value(UNIT_ID, value_number(SNAPSHOT_SCHEMA));
    if (text_equal(key, "time")) /* a log may have none */
        return api_value(UNIT_TIME, snapshot->time > 0 ? value_number(snapshot->time) : (Value){0});
    if (text_equal(key, "source"))
        return api_value(UNIT_TEXT, value_text(origin_name(snapshot->origin)));
    return api_not_found();
}

size_t warptop_snapshot_count(const warptop_snapshot *snapshot, warptop_table table)
{
    return snapshot ? rows_of(&snapshot->snapshot, table).count : 0;
}

warptop_value warptop_snapshot_get(const warptop_snapshot *snapshot, warptop_table table,
                                   size_t row, const char *key)
{
    if (!key || row >= warptop_snapshot_count(snapshot, table))
        return api_not_found();
    Rows rows = rows_of(&snapshot->snapshot, table);
    if (!rows.scope)
        return get_top(&snapshot->snapshot, key);

    const char *record = (const char *)rows.records + row * rows.record_size;
    METRIC_EACH (metric, rows.scope)
        if (text_equal(metric->key, key))
            return api_value(metric->unit, metric_get(metric, record));
    return api_not_found();
}

warptop_code warptop_snapshot_json(warptop_snapshot *snapshot, warptop_table table,
                                   const char **json)
{
    *json = NULL;
    if (!snapshot || (table != WARPTOP_TOP && table != WARPTOP_GPUS && table != WARPTOP_PROCESSES))
        return api_fail(WARPTOP_ERROR_USAGE,
                        "give a snapshot, and WARPTOP_TOP, WARPTOP_GPUS or WARPTOP_PROCESSES");
    buffer_clear(&snapshot->json);
    if (table == WARPTOP_TOP) {
        snapshot_json_write(&snapshot->json, &snapshot->snapshot);
    } else {
        Exporter exporter = {EXPORT_JSONL, table == WARPTOP_GPUS ? EXPORT_GPUS : EXPORT_PROCESSES};
        exporter_add(&exporter, &snapshot->json, &snapshot->snapshot);
        exporter_finish(&exporter, &snapshot->json);
    }
    return api_give_text(&snapshot->json, json);
}

void warptop_snapshot_free(warptop_snapshot *snapshot)
{
    if (!snapshot)
        return;
    snapshot_free(&snapshot->snapshot);
    buffer_free(&snapshot->json);
    free(snapshot);
}
