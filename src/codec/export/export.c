#include "codec/export/export.h"

#include "codec/csv.h"
#include "codec/json.h"

/* What every row starts with. */
enum {
    TIME,
    SECONDS,
    SOURCE,
    HOST,
    LEAD_COUNT
};
static const char *const lead_keys[LEAD_COUNT] = {"time", "seconds", "source", "host"};
static const UnitId lead_units[LEAD_COUNT] = {UNIT_TIME, UNIT_SECONDS, UNIT_TEXT, UNIT_TEXT};

typedef struct {
    const Metric *items[SCOPE_MOST_METRICS];
    size_t count;
} Metrics;

static void write_row(const Exporter *exporter, Buffer *out, const Snapshot *snapshot,
                      const Metrics *metrics, const void *record, Value host)
{
    const Value leads[LEAD_COUNT] = {
        snapshot->time > 0 ? value_number(snapshot->time) : value_unknown(VALUE_NONE),
        value_number(snapshot->uptime),
        value_text(origin_name(snapshot->origin)),
        snapshot_host_of(snapshot, host),
    };
    if (exporter->format == EXPORT_JSONL) {
        json_open(out, '{');
        for (int i = 0; i < LEAD_COUNT; i++)
            json_field(out, lead_keys[i], lead_units[i], leads[i]);
        json_metrics(out, metrics->items, metrics->count, record);
        buffer_add_text(out, "}\n");
        return;
    }
    for (int i = 0; i < LEAD_COUNT; i++)
        csv_value(out, lead_units[i], leads[i]);
    for (size_t i = 0; i < metrics->count; i++)
        csv_value(out, metrics->items[i]->unit, metric_get(metrics->items[i], record));
    csv_end_row(out);
}

/* Indices are those of each GPU's own host, as the row names that. */
static void write_rows(const Exporter *exporter, Buffer *out, const Snapshot *snapshot)
{
    Metrics metrics = {0};
    METRIC_EACH (metric, exporter->table == EXPORT_GPUS ? &gpu_scope : &process_scope)
        if (metric->group & exporter->groups)
            metrics.items[metrics.count++] = metric;
    if (exporter->format == EXPORT_CSV && !exporter->samples) {
        TABLE_EACH (key, lead_keys)
            csv_text(out, *key);
        for (size_t i = 0; i < metrics.count; i++)
            csv_text(out, metrics.items[i]->key);
        csv_end_row(out);
    }

    if (exporter->table == EXPORT_GPUS) {
        ARRAY_EACH (gpu, snapshot->gpus) {
            Gpu row = *gpu;
            row.index = gpu_own_index(gpu);
            write_row(exporter, out, snapshot, &metrics, &row, gpu->host);
        }
        return;
    }
    ARRAY_EACH (process, snapshot->processes) {
        Process row = *process;
        row.gpu = snapshot_own_gpu_index(snapshot, process->gpu);
        write_row(exporter, out, snapshot, &metrics, &row, process->host);
    }
}

void exporter_add(Exporter *exporter, Buffer *out, const Snapshot *snapshot)
{
    if (!exporter->samples)
        exporter->groups = snapshot->groups & ~GROUP_MERGED;
    if (exporter->format == EXPORT_TRACE)
        trace_add(exporter, out, snapshot);
    else
        write_rows(exporter, out, snapshot);
    exporter->samples++;
}

void exporter_finish(Exporter *exporter, Buffer *out)
{
    if (exporter->format == EXPORT_TRACE)
        trace_finish(exporter, out);
    ARRAY_FREE(exporter->items);
    index_free(&exporter->index);
}
