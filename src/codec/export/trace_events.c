#include "codec/export/trace_events.h"

#include "codec/json.h"

#define TRACE_START "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"

void trace_begin_event(Buffer *out, const char *phase, const char *name, int track, double seconds,
                       bool is_first)
{
    buffer_add_text(out, is_first ? TRACE_START : ",\n");
    json_open(out, '{');
    json_pair(out, "ph", phase);
    json_pair(out, "name", name);
    json_field(out, "pid", UNIT_ID, value_number(track));
    json_field(out, "tid", UNIT_ID, value_number(track));
    json_field(out, "ts", UNIT_COUNT, value_number(seconds * 1e6));
}

static void add_event(Buffer *out, const char *phase, const char *name, int track, double seconds)
{
    trace_begin_event(out, phase, name, track, seconds, false);
    json_close(out, '}');
}

static void end_with_argument(Buffer *out, const char *key, UnitId unit, Value value)
{
    json_key(out, "args");
    json_open(out, '{');
    json_field(out, key, unit, value);
    buffer_add_text(out, "}}");
}

TraceItem *trace_item_of(Exporter *exporter, Buffer *out, const Snapshot *snapshot, Key key,
                         Value host, const char *title, const char *slice)
{
    size_t position = index_find(&exporter->index, key);
    if (position != INDEX_NONE) {
        exporter->items.items[position].seen = true;
        return &exporter->items.items[position];
    }
    if (!ARRAY_ADD(exporter->items, (TraceItem){key, exporter->tracks + 1, true}))
        return NULL;
    int track = ++exporter->tracks;
    index_add(&exporter->index, key, exporter->items.count - 1);

    Buffer name = {0};
    const char *where = snapshot->origin == ORIGIN_DEMO
                            ? "DEMO"
                            : value_text_or(snapshot_host_of(snapshot, host), "");
    buffer_printf(&name, "%s%s%s, track", where, *where ? " " : "",
                  title); /* Perfetto adds its number */
    trace_begin_event(out, "M", "process_name", track, 0, track == 1);
    end_with_argument(out, "name", UNIT_TEXT, value_text(buffer_text(&name)));
    buffer_free(&name);
    add_event(out, "B", slice, track, snapshot->uptime);
    return &exporter->items.items[exporter->items.count - 1];
}

void trace_end_unseen(Exporter *exporter, Buffer *out)
{
    ARRAY_EACH (item, exporter->items) {
        if (!item->seen) {
            add_event(out, "E", "", item->track, exporter->last_uptime);
            free(item->charted);
        }
    }
    ARRAY_KEEP(item, exporter->items, item->seen);
    if (exporter->items.count != exporter->index.count)
        INDEX_ARRAY(&exporter->index, item, exporter->items, item->key);
    ARRAY_EACH (item, exporter->items)
        item->seen = false;
}

void trace_add_counter(Buffer *out, const char *name, UnitId unit, Value value, int track,
                       double seconds)
{
    if (!value_known(value))
        return;
    trace_begin_event(out, "C", name, track, seconds, false);
    end_with_argument(out, "value", unit, value);
}

void trace_end(Exporter *exporter, Buffer *out)
{
    trace_end_unseen(exporter, out);
    buffer_add_text(out, exporter->tracks ? "\n]}\n" : TRACE_START "]}\n");
}
