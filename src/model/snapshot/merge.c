#include "model/snapshot/merge.h"

/* One part on its way into the whole. */
typedef struct {
    Merger *merger;
    Snapshot *whole;
    const Snapshot *part;
    ARRAY(int) indices; /* in the whole, of the part's GPUs in their order */
    bool overlaps;      /* an earlier part had one of those too */
} Addition;

static int index_for(Merger *merger, const Snapshot *part, const Gpu *gpu)
{
    /* Containers that share a GPU are each a host, and each keeps its own view of it. */
    GpuKey key = gpu_key(part, gpu);
    key.uuid = key.uuid ? key.uuid ^ key.host >> 1 : 0;

    size_t known = gpu_index_find(&merger->gpus, key);
    if (known != INDEX_NONE)
        return (int)known;
    int index = MAX(value_int(gpu->index), 0);
    while (!index_add(&merger->taken, KEY(index), 0))
        index = merger->lowest_free++;
    gpu_index_put(&merger->gpus, key, (size_t)index);
    return index;
}

static Value merged_index(const Addition *addition, Value own_index)
{
    const Gpu *gpu = snapshot_gpu(addition->part, own_index);
    size_t position = gpu ? (size_t)(gpu - addition->part->gpus.items) : SIZE_MAX;
    return position < addition->indices.count ? value_number(addition->indices.items[position])
                                              : (Value){0};
}

static Value merged_host(const Addition *addition, Value host)
{
    return addition->merger->spans_hosts ? snapshot_host_of(addition->part, host) : host;
}

/* Where a GPU of this index is or belongs, the GPUs being in order. */
static size_t place_for(const Snapshot *whole, int index)
{
    size_t place = whole->gpus.count;
    while (place && value_int(whole->gpus.items[place - 1].index) >= index)
        place--;
    return place;
}

static void add_gpu(Addition *addition, const Gpu *gpu)
{
    Snapshot *whole = addition->whole;
    int index = index_for(addition->merger, addition->part, gpu);
    size_t place = place_for(whole, index);
    bool is_there = place < whole->gpus.count && value_int(whole->gpus.items[place].index) == index;

    addition->overlaps |= is_there;
    if (!ARRAY_ADD(addition->indices, index) || is_there || !ARRAY_PUSH(whole->gpus))
        return;
    Gpu *copy = &whole->gpus.items[place];
    memmove(copy + 1, copy, (whole->gpus.count - 1 - place) * sizeof *copy);
    *copy = *gpu;
    copy->index = value_number(index);
    copy->host = merged_host(addition, gpu->host);
    copy->host_index = gpu_own_index(gpu);
    copy->monitor_pid = addition->part->host.monitor_pid;
    snapshot_adopt_texts(whole, &gpu_scope, copy);
}

static const Index *earlier_rows(const Addition *addition, const Table *table)
{
    Index *rows = &addition->merger->rows[table->id];
    size_t *done = &addition->merger->rows_done[table->id];
    for (; *done < table_count(table, addition->whole); ++*done)
        index_add(rows, table->key(table_row(table, addition->whole, *done)), *done);
    return rows;
}

/* A row's `gpu` and `host`, where its table has them, become those of the whole. */
static void add_rows(const Addition *addition, const Table *table)
{
    size_t count = table_count(table, addition->part);
    if (!count)
        return;

    /* Hosts that share no GPU share no rows, but one that has no GPUs may have findings. */
    bool may_repeat =
        addition->overlaps || !addition->merger->spans_hosts || !addition->part->gpus.count;
    const Index *earlier = may_repeat ? earlier_rows(addition, table) : &(Index){0};
    const Metric *gpu = metric_with_key(table->scope, "gpu");
    const Metric *host =
        addition->merger->spans_hosts ? metric_with_key(table->scope, "host") : NULL;
    for (size_t i = 0; i < count; i++) {
        void *row = table_push(table, addition->whole);
        if (!row)
            return;
        memcpy(row, table_row(table, addition->part, i), table->record_size);
        if (gpu)
            metric_set(gpu, row, merged_index(addition, metric_get(gpu, row)));
        if (host)
            metric_set(host, row, merged_host(addition, metric_get(host, row)));

        if (earlier->count && index_has(earlier, table->key(row)))
            table_pop(table, addition->whole);
        else
            snapshot_adopt_texts(addition->whole, table->scope, row);
    }
}

/* Among several hosts, a finding's sentence begins with its own. */
static void name_hosts_of_findings(const Addition *addition, size_t first)
{
    Snapshot *whole = addition->whole;
    for (size_t i = first; i < whole->findings.count && addition->merger->spans_hosts; i++) {
        Finding *finding = &whole->findings.items[i];
        if (!value_known(finding->message) ||
            !value_same_text(finding->host, addition->part->host.name))
            continue;
        finding->names_host = value_number(true);
        finding->message =
            snapshot_printf(whole, "%s: %s", finding->host.text, finding->message.text);
    }
}

void merger_add(Merger *merger, Snapshot *whole, const Snapshot *part)
{
    if (!whole->groups) {
        whole->time = part->time;
        whole->interval = part->interval;
        whole->origin = part->origin;
        whole->host = part->host;
        if (merger->spans_hosts) /* no one host's load speaks for all */
            whole->host = (Host){.name = value_text("several hosts"),
                                 .state = part->host.state,
                                 .unresolved_count = part->host.unresolved_count};
        snapshot_adopt_texts(whole, &host_scope, &whole->host);
        TABLE_EACH (rows, merger->rows)
            index_clear(rows);
        memset(merger->rows_done, 0, sizeof merger->rows_done);
    }
    whole->groups |= part->groups | GROUP_MERGED;
    whole->rows |= part->rows;

    Addition addition = {merger, whole, part};
    ARRAY_EACH (gpu, part->gpus)
        add_gpu(&addition, gpu);
    size_t findings_before = whole->findings.count;
    EACH_TABLE (table, SAMPLED | RECORDED)
        if (table->id != TABLE_HOST && table->id != TABLE_GPUS)
            add_rows(&addition, table);
    name_hosts_of_findings(&addition, findings_before);
    ARRAY_KEEP(finding, whole->findings, value_known(finding->message));
    ARRAY_FREE(addition.indices);
}

void merger_free(Merger *merger)
{
    index_free(&merger->gpus);
    index_free(&merger->taken);
    TABLE_EACH (rows, merger->rows)
        index_free(rows);
}

void merge_ranks_into_one_job(Snapshot *whole)
{
    const Process *lowest = NULL;
    ARRAY_EACH (process, whole->processes)
        if (value_known(process->rank) && (!lowest || process->rank.number < lowest->rank.number))
            lowest = process;
    ARRAY_EACH (process, whole->processes) {
        if (lowest && value_known(process->rank) &&
            value_same_text(process->launcher, lowest->launcher)) {
            process->job_id = process->cluster_job_id = lowest->job_id;
            process->job_step = process->cluster_step = lowest->job_step;
        }
    }
    ARRAY_EACH (trace, whole->traces)
        if (lowest && value_known(trace->rank))
            trace->job_id = lowest->job_id;
}
