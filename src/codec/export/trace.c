/* Chrome's trace event format. Each GPU, process and finding is a group of its own, with counters
 * for its readings and a slice for its life. */
#include "codec/export/kernel_tracks.h"
#include "codec/export/trace_events.h"
#include "model/commands/command.h"

static void add_counters(Buffer *out, const Metric *const *metrics, size_t count,
                         const void *record, const TraceItem *item, double seconds)
{
    for (size_t i = 0; item && i < count; i++)
        trace_add_counter(out, metrics[i]->key, metrics[i]->unit, metric_get(metrics[i], record),
                          item->track, seconds);
}

static void add_gpu(Exporter *exporter, Buffer *out, const Snapshot *snapshot, const Gpu *gpu)
{
    const Metric *metrics[] = {GPU_METRIC(util_percent), GPU_METRIC(memory_used_bytes),
                               GPU_METRIC(power_watts),  GPU_METRIC(temperature_celsius),
                               GPU_METRIC(sm_clock_mhz), GPU_METRIC(sm_activity_percent)};
    char title[32];
    text_format(title, sizeof title, "GPU %d", value_int(gpu_own_index(gpu)));
    Key key = KEY((ProcessKey){.pid = -1, .gpu = value_int(gpu->index)});
    const TraceItem *item = trace_item_of(exporter, out, snapshot, key, gpu->host, title,
                                          value_text_or(gpu->name, title));
    add_counters(out, metrics, COUNT_OF(metrics), gpu, item, snapshot->uptime);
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
    const TraceItem *item = trace_item_of(exporter, out, snapshot, key, process->host, title,
                                          value_text_or(process->command, title));
    add_counters(out, metrics, COUNT_OF(metrics), process, item, snapshot->uptime);
}

void trace_add(Exporter *exporter, Buffer *out, const Snapshot *snapshot)
{
    exporter->last_uptime = snapshot->uptime;
    ARRAY_EACH (gpu, snapshot->gpus)
        add_gpu(exporter, out, snapshot, gpu);
    ARRAY_EACH (process, snapshot->processes)
        add_process(exporter, out, snapshot, process);
    kernel_tracks_add(exporter, out, snapshot);
    ARRAY_EACH (finding, snapshot->findings)
        trace_item_of(exporter, out, snapshot, KEY(finding_key(finding)), finding->host,
                      unit_choice_name(UNIT_FINDING_KIND, value_int(finding->kind)),
                      finding->message.text);
    trace_end_unseen(exporter, out);
}

void trace_finish(Exporter *exporter, Buffer *out)
{
    kernel_tracks_finish(exporter, out);
    trace_end(exporter, out);
}
