#include "api/api.h"
#include "codec/export/export.h"
#include "codec/snapshot_json.h"
#include "model/snapshot/tables.h"

/* NULL for WARPTOP_TOP, which is no table of records, and for those that snapshots lack. */
static const Table *find_table(warptop_table number)
{
    TABLE_EACH (table, snapshot_tables)
        if (table->api_number == (int)number && table->api_number != NOT_IN_API)
            return table;
    return NULL;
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
    if (!snapshot)
        return 0;
    return find_table(table) ? table_count(find_table(table), &snapshot->snapshot)
                             : table == WARPTOP_TOP;
}

warptop_value warptop_snapshot_get(const warptop_snapshot *snapshot, warptop_table table,
                                   size_t row, const char *key)
{
    if (!key || row >= warptop_snapshot_count(snapshot, table))
        return api_not_found();
    const Table *found = find_table(table);
    if (!found)
        return get_top(&snapshot->snapshot, key);
    const Metric *metric = metric_with_key(found->scope, key);
    return metric ? api_value(metric->unit,
                              metric_get(metric, table_row(found, &snapshot->snapshot, row)))
                  : api_not_found();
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
