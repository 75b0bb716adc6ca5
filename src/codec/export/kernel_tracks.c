#include "codec/export/kernel_tracks.h"

#include "base/utf8.h"
#include "codec/export/trace_events.h"
#include "codec/json.h"
#include "codec/kernel_json.h"
#include "model/kernels/short_names.h"

enum {
    MOST_LEADING = 8,  /* a kernel gets a counter once it has been among this many */
    MOST_CHARTED = 24, /* of one process */
    TITLE_WIDTH = 60,
    ALL_DEVICES = -2,
};

static Value if_finite(double number)
{
    return isfinite(number) ? value_number(number) : (Value){0};
}

static TraceItem *item_of(Exporter *exporter, Buffer *out, const Snapshot *snapshot,
                          const Trace *row, int device, const char *what)
{
    char title[96];
    bool has_rank = value_known(row->rank);
    Value number = has_rank ? row->rank : row->pid;
    if (value_known(number))
        text_format(title, sizeof title, "%s %d: %s", has_rank ? "rank" : "pid", value_int(number),
                    what);
    else
        text_copy(title, sizeof title, what);
    return trace_item_of(exporter, out, snapshot, (Key){{key_value(row->trace_id), device, 1, 1}},
                         row->host, title, value_text_or(row->name, "traced"));
}

/* While nothing is reported there is no counter but the age, as silence is not idleness. */
static void add_device(Exporter *exporter, Buffer *out, const Snapshot *snapshot, const Trace *row)
{
    KernelTotals totals;
    if (!kernel_totals_of(row, &totals))
        return;
    char name[48] = "kernel time";
    if (snapshot_gpu(snapshot, row->gpu))
        text_format(name, sizeof name, "kernel time on GPU %d",
                    value_int(snapshot_own_gpu_index(snapshot, row->gpu)));
    TraceItem *item = item_of(exporter, out, snapshot, row, value_int(row->device), name);
    if (!item)
        return;
    KernelTotals added = kernel_totals_since(&totals, &item->counted);
    item->counted = totals;
    for (TimePart part = 0; part < TIME_PART_COUNT; part++) {
        text_format(name, sizeof name, "%s_percent", time_part_name(part));
        trace_add_counter(out, name, UNIT_PERCENT,
                          if_finite(100 * kernel_totals_share(&added, part)), item->track,
                          snapshot->uptime);
    }
    const struct {
        const char *name;
        Value value;
    } counters[] = {
        {"launches_per_second", if_finite(added.launch_count / added.traced_seconds)},
        {"copied_to_device_bytes", row->to_device_bytes},
        {"copied_to_host_bytes", row->to_host_bytes},
        {"pageable_to_device_bytes", row->pageable_to_device_bytes},
        {"pageable_to_host_bytes", row->pageable_to_host_bytes},
        {"kernel_records_dropped", row->dropped_count},
        {"age_seconds", row->age_seconds},
        {"held_seconds", row->held_seconds},
    };
    TABLE_EACH (counter, counters)
        trace_add_counter(out, counter->name, UNIT_NUMBER, counter->value, item->track,
                          snapshot->uptime);
}

static bool is_charted(const TraceItem *item, const char *name)
{
    for (size_t i = 0; i < item->charted_count; i++)
        if (item->charted[i].name == name)
            return true;
    return false;
}

/* Titles are shortened together, so that no two counters get the same one. */
static void chart_leaders(TraceItem *item, const KernelReport *report)
{
    if (!item->charted && !(item->charted = calloc(MOST_CHARTED, sizeof *item->charted)))
        return;
    size_t known = item->charted_count;
    for (size_t i = 0; i < MIN(report->kernels.count, MOST_LEADING); i++)
        if (item->charted_count < MOST_CHARTED && !is_charted(item, report->kernels.items[i].name))
            item->charted[item->charted_count++].name = report->kernels.items[i].name;
    if (known == item->charted_count)
        return;

    const char *names[MOST_CHARTED];
    const char *titles[MOST_CHARTED];
    Arena texts = {0};
    for (size_t i = 0; i < item->charted_count; i++)
        names[i] = item->charted[i].name;
    kernel_names_shorten(names, item->charted_count, TITLE_WIDTH, &texts, titles);
    for (size_t i = known; i < item->charted_count; i++)
        utf8_clean(item->charted[i].title, sizeof item->charted[i].title, titles[i],
                   strlen(titles[i]));
    arena_free(&texts);
}

static bool has_id(const TracedProcess *process, const void *id)
{
    return process->id == *(const uint64_t *)id;
}

static void add_shares(Exporter *exporter, Buffer *out, const Snapshot *snapshot, const Trace *row,
                       const Index *listed)
{
    uint64_t id = key_value(row->trace_id);
    TraceItem *item = item_of(exporter, out, snapshot, row, ALL_DEVICES, "kernels by share in %");
    if (!item || !index_has(listed, KEY(id)))
        return;
    KernelReport report =
        kernel_report_make(&exporter->kernels, (KernelSelection){true, has_id, &id});
    chart_leaders(item, &report);
    for (size_t i = 0; i < item->charted_count; i++) {
        double share = 0;
        ARRAY_EACH (kernel, report.kernels)
            share = kernel->name == item->charted[i].name ? kernel->share : share;
        trace_add_counter(out, item->charted[i].title, UNIT_PERCENT, if_finite(100 * share),
                          item->track, snapshot->uptime);
    }
    kernel_report_free(&report);
}

void kernel_tracks_add(Exporter *exporter, Buffer *out, const Snapshot *snapshot)
{
    kernel_profile_add(&exporter->kernels, snapshot);
    Index listed = {0};
    INDEX_ARRAY(&listed, kernel, snapshot->kernels, KEY(key_value(kernel->trace_id)));
    ARRAY_EACH (row, snapshot->traces) {
        add_device(exporter, out, snapshot, row);
        if (value_known(row->device))
            add_shares(exporter, out, snapshot, row, &listed);
        index_remove(&listed, KEY(key_value(row->trace_id))); /* once for all its devices */
    }
    index_free(&listed);
}

void kernel_tracks_finish(Exporter *exporter, Buffer *out)
{
    KernelReport report = kernel_report_make(&exporter->kernels, (KernelSelection){0});
    if (report.processes.count) {
        exporter->tracks++;
        trace_begin_event(out, "i", "kernel totals", exporter->tracks, exporter->last_uptime,
                          exporter->tracks == 1);
        json_pair(out, "s", "g"); /* it is about no one track */
        json_key(out, "args");
        json_open(out, '{');
        kernel_json_write(out, &report);
        buffer_add_text(out, "}}");
    }
    kernel_report_free(&report);
    kernel_profile_free(&exporter->kernels);
}
