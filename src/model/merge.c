#include "model/merge.h"

static bool is_taken(const Merger *merger, int index)
{
    ARRAY_EACH (gpu, merger->gpus)
        if (gpu->index == index)
            return true;
    return false;
}

static Value merged_index(Merger *merger, const Snapshot *part, Value own_index)
{
    const Gpu *gpu = snapshot_gpu(part, own_index);
    if (!gpu)
        return (Value){0};
    MergedGpu fresh = {.own_index = value_int(own_index), .index = value_int(own_index)};
    text_copy(fresh.uuid, sizeof fresh.uuid, value_text_or(gpu->uuid, ""));
    text_copy(fresh.host, sizeof fresh.host, value_text_or(part->host.name, ""));
    ARRAY_EACH (known, merger->gpus) {
        bool by_uuid = fresh.uuid[0] && known->uuid[0];
        if (text_equal(known->host, fresh.host) &&
            (by_uuid ? text_equal(known->uuid, fresh.uuid) : known->own_index == fresh.own_index))
            return value_number(known->index);
    }
    if (is_taken(merger, fresh.index))
        for (fresh.index = 0; is_taken(merger, fresh.index);)
            fresh.index++;
    ARRAY_ADD(merger->gpus, fresh);
    return value_number(fresh.index);
}

static int by_index(const void *a, const void *b)
{
    return COMPARE(value_int(((const Gpu *)a)->index), value_int(((const Gpu *)b)->index));
}

static void add_gpus(Merger *merger, Snapshot *whole, const Snapshot *part, Value host)
{
    ARRAY_EACH (gpu, part->gpus) {
        Gpu copy = *gpu;
        copy.index = merged_index(merger, part, gpu->index);
        copy.host = host;
        copy.host_index = gpu->index;
        if (snapshot_gpu(whole, copy.index))
            continue;
        snapshot_adopt_texts(whole, &gpu_scope, &copy);
        ARRAY_ADD(whole->gpus, copy);
    }
    ARRAY_SORT(whole->gpus, by_index);

    ARRAY_EACH (mig, part->migs) {
        MigInstance copy = *mig;
        copy.gpu = merged_index(merger, part, mig->gpu);
        snapshot_adopt_texts(whole, &mig_scope, &copy);
        if (!snapshot_mig(whole, copy.uuid))
            ARRAY_ADD(whole->migs, copy);
    }
}

static void add_processes(Merger *merger, Snapshot *whole, ProcessList *into, const Snapshot *part,
                          const ProcessList *from, Value host)
{
    size_t before = into->count;
    ARRAY_EACH (process, *from) {
        Process copy = *process;
        copy.gpu = merged_index(merger, part, process->gpu);
        copy.host = host;
        bool is_there = false;
        for (size_t i = 0; i < before && !is_there; i++)
            is_there = process_same(&into->items[i], &copy) &&
                       value_int(into->items[i].gpu) == value_int(copy.gpu);
        if (is_there)
            continue;
        snapshot_adopt_texts(whole, &process_scope, &copy);
        ARRAY_ADD(*into, copy);
    }
}

static void add_findings(Merger *merger, Snapshot *whole, const Snapshot *part)
{
    ARRAY_EACH (finding, part->findings) {
        Finding copy = *finding;
        copy.gpu = merged_index(merger, part, finding->gpu);
        if (snapshot_repeats_finding(whole, &copy))
            continue;
        if (merger->spans_hosts)
            copy.message = snapshot_printf(whole, "%s: %s", value_text_or(part->host.name, "?"),
                                           finding->message.text);
        snapshot_adopt_texts(whole, &finding_scope, &copy);
        if (value_known(copy.message))
            ARRAY_ADD(whole->findings, copy);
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
    }
    whole->groups |= part->groups | GROUP_MERGED;

    Value host = merger->spans_hosts ? part->host.name : (Value){0};
    add_gpus(merger, whole, part, host);
    add_processes(merger, whole, &whole->processes, part, &part->processes, host);
    add_processes(merger, whole, &whole->ancestors, part, &part->ancestors, host);
    add_findings(merger, whole, part);
}

void merge_ranks_into_one_job(Snapshot *whole)
{
    const Process *first = NULL;
    ARRAY_EACH (process, whole->processes)
        if (value_known(process->rank) && (!first || process->rank.number < first->rank.number))
            first = process;
    ARRAY_EACH (process, whole->processes) {
        if (first && value_known(process->rank) &&
            value_same_text(process->launcher, first->launcher)) {
            process->job_id = first->job_id;
            process->job_step = first->job_step;
        }
    }
}
