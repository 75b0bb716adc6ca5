#include "model/snapshot/merge.h"

/* One part on its way into the whole. */
typedef struct {
    Merger *merger;
    Snapshot *whole;
    const Snapshot *part;
    ARRAY(int) indices; /* in the whole, of the part's GPUs in their order */
    bool overlaps;      /* an earlier part had one of those too */
} Addition;

static bool is_taken(const Merger *merger, int index)
{
    ARRAY_EACH (gpu, merger->gpus)
        if (gpu->index == index)
            return true;
    return false;
}

static int index_for(Merger *merger, const Gpu *gpu, Value host)
{
    MergedGpu fresh = {.own_index = value_int(gpu_own_index(gpu)), .index = value_int(gpu->index)};
    text_copy(fresh.uuid, sizeof fresh.uuid, value_text_or(gpu->uuid, ""));
    text_copy(fresh.host, sizeof fresh.host, value_text_or(host, ""));
    for (size_t tries = merger->gpus.count; tries--;) { /* they come in the same order each time */
        merger->cursor = (merger->cursor + 1) % merger->gpus.count;
        const MergedGpu *known = &merger->gpus.items[merger->cursor];
        bool by_uuid = fresh.uuid[0] && known->uuid[0];
        if (text_equal(known->host, fresh.host) &&
            (by_uuid ? text_equal(known->uuid, fresh.uuid) : known->own_index == fresh.own_index))
            return known->index;
    }
    while (is_taken(merger, fresh.index))
        fresh.index = merger->lowest_free++;
    ARRAY_ADD(merger->gpus, fresh);
    return fresh.index;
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
    int index = index_for(addition->merger, gpu, snapshot_host_of(addition->part, gpu->host));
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
    snapshot_adopt_texts(whole, &gpu_scope, copy);
}

static void add_instance(const Addition *addition, const MigInstance *mig)
{
    MigInstance copy = *mig;
    copy.gpu = merged_index(addition, mig->gpu);
    snapshot_adopt_texts(addition->whole, &mig_scope, &copy);
    if (!addition->overlaps || !snapshot_mig(addition->whole, copy.uuid))
        ARRAY_ADD(addition->whole->migs, copy);
}

static void add_processes(const Addition *addition, ProcessList *into, const ProcessList *from)
{
    size_t before = addition->overlaps || !addition->merger->spans_hosts ? into->count : 0;
    ARRAY_EACH (process, *from) {
        Process copy = *process;
        copy.gpu = merged_index(addition, process->gpu);
        copy.host = merged_host(addition, process->host);
        bool is_there = false;
        for (size_t i = 0; i < before && !is_there; i++)
            is_there = process_same(&into->items[i], &copy) &&
                       value_int(into->items[i].gpu) == value_int(copy.gpu);
        if (is_there)
            continue;
        snapshot_adopt_texts(addition->whole, &process_scope, &copy);
        ARRAY_ADD(*into, copy);
    }
}

static void add_finding(const Addition *addition, const Finding *finding)
{
    Snapshot *whole = addition->whole;
    Finding copy = *finding;
    copy.gpu = merged_index(addition, finding->gpu);
    if ((addition->overlaps || !value_known(copy.gpu)) && snapshot_repeats_finding(whole, &copy))
        return;
    if (addition->merger->spans_hosts && value_same_text(finding->host, addition->part->host.name))
        copy.message = snapshot_printf(whole, "%s: %s", finding->host.text, finding->message.text);
    snapshot_adopt_texts(whole, &finding_scope, &copy);
    if (value_known(copy.message))
        ARRAY_ADD(whole->findings, copy);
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
    }
    whole->groups |= part->groups | GROUP_MERGED;
    whole->rows |= part->rows;

    Addition addition = {merger, whole, part};
    ARRAY_EACH (gpu, part->gpus)
        add_gpu(&addition, gpu);
    ARRAY_EACH (mig, part->migs)
        add_instance(&addition, mig);
    add_processes(&addition, &whole->processes, &part->processes);
    add_processes(&addition, &whole->ancestors, &part->ancestors);
    ARRAY_EACH (finding, part->findings)
        add_finding(&addition, finding);
    ARRAY_FREE(addition.indices);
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
}
