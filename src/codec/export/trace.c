/* Chrome's trace event format. Each GPU, process and finding is a group of its own, with counters
 * for its readings and a slice for its life. */
#include "codec/export/export.h"
#include "codec/json.h"
#include "model/commands/command.h"

#define TRACE_START "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n"

static void begin_event(Buffer *out, const char *phase, const char *name, int track, double seconds,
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
    begin_event(out, phase, name, track, seconds, false);
    json_close(out, '}');
}

static void end_with_argument(Buffer *out, const char *key, UnitId unit, Value value)
{
    json_key(out, "args");
    json_open(out, '{');
    json_field(out, key, unit, value);
    buffer_add_text(out, "}}");
}

/* The item's track. One that is new is given `title`, and a slice called `slice` begins on it. */
static int track_of(Exporter *exporter, Buffer *out, const Snapshot *snapshot, Key key, Value host,
                    const char *title, const char *slice)
{
    size_t position = index_find(&exporter->index, key);
    if (position != INDEX_NONE) {
        exporter->items.items[position].seen = true;
        return exporter->items.items[position].track;
    }
    int track = ++exporter->tracks;
    if (ARRAY_ADD(exporter->items, (TraceItem){key, track, true}))
        index_add(&exporter->index, key, exporter->items.count - 1);

    Buffer name = {0};
    const char *where = snapshot->origin == ORIGIN_DEMO
                            ? "DEMO"
                            : value_text_or(snapshot_host_of(snapshot, host), "");
    buffer_printf(&name, "%s%s%s, track", where, *where ? " " : "",
                  title); /* Perfetto adds its number */
    begin_event(out, "M", "process_name", track, 0, track == 1);
    end_with_argument(out, "name", UNIT_TEXT, value_text(buffer_text(&name)));
    buffer_free(&name);
    add_event(out, "B", slice, track, snapshot->uptime);
    return track;
}

static void add_counters(Buffer *out, const Metric *const *metrics, size_t count,
                         const void *record, int track, double seconds)
{
    for (size_t i = 0; i < count; i++) {
        if (!value_known(metric_get(metrics[i], record)))
            continue;
        begin_event(out, "C", metrics[i]->key, track, seconds, false);
        end_with_argument(out, "value", metrics[i]->unit, metric_get(metrics[i], record));
    }
}

static void add_gpu(Exporter *exporter, Buffer *out, const Snapshot *snapshot, const Gpu *gpu)
{
    const Metric *metrics[] = {GPU_METRIC(util_percent), GPU_METRIC(memory_used_bytes),
                               GPU_METRIC(power_watts),  GPU_METRIC(temperature_celsius),
                               GPU_METRIC(sm_clock_mhz), GPU_METRIC(sm_activity_percent)};
    char title[32];
    text_format(title, sizeof title, "GPU %d", value_int(gpu_own_index(gpu)));
    Key key = KEY((ProcessKey){.pid = -1, .gpu = value_int(gpu->index)});
    int track =
        track_of(exporter, out, snapshot, key, gpu->host, title, value_text_or(gpu->name, title));
    add_counters(out, metrics, COUNT_OF(metrics), gpu, track, snapshot->uptime);
}

static void add_process(Exporter *exporter, Buffer *out, const Snapshot *snapshot,
                        const Process *process)
{
    const Metric *metrics[] = {PROCESS_METRIC(sm_percent), PROCESS_METRIC(gpu_memory_bytes),
                               PROCESS_METRIC(cpu_percent)};
    const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
    bool has_rank = value_known(process->rank);
    char title[64];
    text_format(title, sizeof title, "%s %d on GPU %d", has_rank ? "rank" : "pid",
                value_int(has_rank ? process->rank : process->pid),
                gpu ? value_int(gpu_own_index(gpu)) : -1);
    Key key = KEY(process_row_key(process));
    int track = track_of(exporter, out, snapshot, key, process->host, title,
                         value_text_or(process->command, title));
    add_counters(out, metrics, COUNT_OF(metrics), process, track, snapshot->uptime);
}

static void end_unseen(Exporter *exporter, Buffer *out)
{
    ARRAY_EACH (item, exporter->items)
        if (!item->seen)
            add_event(out, "E", "", item->track, exporter->last_uptime);
    ARRAY_KEEP(item, exporter->items, item->seen);
    if (exporter->items.count != exporter->index.count)
        INDEX_ARRAY(&exporter->index, item, exporter->items, item->key);
    ARRAY_EACH (item, exporter->items)
        item->seen = false;
}

void trace_add(Exporter *exporter, Buffer *out, const Snapshot *snapshot)
{
    exporter->last_uptime = snapshot->uptime;
    ARRAY_EACH (gpu, snapshot->gpus)
        add_gpu(exporter, out, snapshot, gpu);
    ARRAY_EACH (process, snapshot->processes)
        add_process(exporter, out, snapshot, process);
    ARRAY_EACH (finding, snapshot->findings)
        track_of(exporter, out, snapshot, KEY(finding_key(finding)), finding->host,
                 unit_choice_name(UNIT_FINDING_KIND, value_int(finding->kind)),
                 finding->message.text);
    end_unseen(exporter, out);
}

void trace_finish(Exporter *exporter, Buffer *out)
{
    end_unseen(exporter, out);
    buffer_add_text(out, exporter->tracks ? "\n]}\n" : TRACE_START "]}\n");
}
