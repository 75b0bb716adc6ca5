#include "model/summary/stays.h"

#include "model/summary/keep.h"

/* Empties the briefest stay that is over, or gives NULL. */
static Stay *make_room(Stays *stays)
{
    Stay *briefest = NULL;
    ARRAY_EACH (stay, stays->list)
        if (stay->state != STAY_GOING_ON &&
            (!briefest || stay_seconds(stay) < stay_seconds(briefest)))
            briefest = stay;
    if (briefest) {
        index_remove(&stays->index, KEY(briefest->key));
        ARRAY_FREE(briefest->gpus);
    }
    return briefest;
}

static Stay *find_stay(Stays *stays, const Snapshot *snapshot, const Process *process, Moment now)
{
    ProcessKey key = process_key(process);
    key.host = key_value(snapshot_host_of(snapshot, process->host));
    size_t position = index_find(&stays->index, KEY(key));
    if (position != INDEX_NONE)
        return &stays->list.items[position];

    Stay *stay = stays->list.count < STAYS_MOST ? ARRAY_PUSH(stays->list) : make_room(stays);
    if (!stay)
        return NULL;
    *stay = (Stay){key, value_int(process->ppid), .came = now};
    KEEP_TEXT(stay->host, snapshot_host_of(snapshot, process->host));
    index_add(&stays->index, KEY(key), (size_t)(stay - stays->list.items));
    return stay;
}

/* A GPU that has stopped answering may still have its last list in the snapshot. */
static bool lists_processes(const Snapshot *snapshot, const Gpu *gpu, uint64_t mig_uuid)
{
    ARRAY_EACH (mig, snapshot->migs)
        if (mig_uuid && key_value(mig->uuid) == mig_uuid)
            return list_is_given(mig->processes_state);
    return gpu && !gpu_hides_processes(snapshot, gpu);
}

static void note_seen(Stay *stay, const Snapshot *snapshot, const Process *process, Moment now)
{
    if (!stay->gpus.count || stay->last_seen.seconds != now.seconds) {
        stay->gpus.count = 0;
        ARRAY_EACH (gpu, snapshot->gpus)
            ARRAY_ADD(stay->gpus, (GpuMemory){gpu_key(snapshot, gpu), gpu->memory_used_bytes,
                                              gpu->memory_total_bytes});
    }
    size_t row = (size_t)(snapshot_gpu(snapshot, process->gpu) - snapshot->gpus.items);
    if (row < stay->gpus.count)
        stay->gpus.items[row].is_own = true;
    stay->mig = key_value(process->mig_uuid);
    stay->state = STAY_GOING_ON;
    stay->last_seen = now;
    keep_known(&stay->rank, process->rank);
    KEEP_TEXT(stay->command, value_known(process->command) ? process->command : process->name);
}

static const Gpu *gpu_with_key(const Snapshot *snapshot, GpuKey key)
{
    ARRAY_EACH (gpu, snapshot->gpus)
        if (key_equal(KEY(gpu_key(snapshot, gpu)), KEY(key)))
            return gpu;
    return NULL;
}

static bool would_be_listed(const Stay *stay, const Snapshot *snapshot)
{
    ARRAY_EACH (gpu, stay->gpus)
        if (gpu->is_own && !lists_processes(snapshot, gpu_with_key(snapshot, gpu->key), stay->mig))
            return false;
    return true;
}

void stays_add(Stays *stays, const Snapshot *snapshot, double seconds)
{
    if (value_int(snapshot->host.state) != HOST_OK || snapshot_spans_hosts(snapshot))
        return;
    Moment now = {snapshot->time, seconds};
    ARRAY_EACH (process, snapshot->processes) {
        const Gpu *gpu = process_uses_gpu(process) ? snapshot_gpu(snapshot, process->gpu) : NULL;
        bool is_seen = gpu && lists_processes(snapshot, gpu, key_value(process->mig_uuid));
        Stay *stay = is_seen ? find_stay(stays, snapshot, process, now) : NULL;
        if (stay)
            note_seen(stay, snapshot, process, now);
    }
    ARRAY_EACH (stay, stays->list) {
        if (stay->state == STAY_GOING_ON && stay->last_seen.seconds < seconds &&
            would_be_listed(stay, snapshot)) {
            stay->state = STAY_ENDED;
            stay->gone = now;
        }
    }
}

void stays_cut_short(Stays *stays)
{
    ARRAY_EACH (stay, stays->list)
        if (stay->state == STAY_GOING_ON)
            stay->state = STAY_CUT_SHORT;
}

bool stays_copy(Stays *copy, const Stays *stays)
{
    *copy = (Stays){0};
    ARRAY_EACH (stay, stays->list) {
        Stay twin = *stay;
        twin.gpus = (__typeof__(twin.gpus)){0};
        if (!ARRAY_ADD(copy->list, twin))
            return false;
        ARRAY_EACH (gpu, stay->gpus)
            if (!ARRAY_ADD(copy->list.items[copy->list.count - 1].gpus, *gpu))
                return false;
    }
    return true;
}

void stays_free(Stays *stays)
{
    ARRAY_EACH (stay, stays->list)
        ARRAY_FREE(stay->gpus);
    ARRAY_FREE(stays->list);
    index_free(&stays->index);
}
