#include "model/summary/history.h"

enum {
    GPU_POINTS = 320,
    PROCESS_POINTS = 120,
    NO_PID = -1
};

const Metric *track_metric(const Track *track, Trend trend)
{
    const Metric *of_gpu[] = {GPU_METRIC(util_percent), GPU_METRIC(memory_used_bytes),
                              GPU_METRIC(power_watts)};
    const Metric *of_process[] = {PROCESS_METRIC(sm_percent), PROCESS_METRIC(gpu_memory_bytes),
                                  PROCESS_METRIC(cpu_percent)};
    return track->key.pid == NO_PID ? of_gpu[trend] : of_process[trend];
}

static ProcessKey key_of_gpu(const Gpu *gpu)
{
    return (ProcessKey){.pid = NO_PID, .gpu = value_int(gpu->index)};
}

static Track *find(const History *history, ProcessKey key)
{
    size_t position = index_find(&history->index, KEY(key));
    return position == INDEX_NONE ? NULL : history->tracks.items[position];
}

static Track *add(History *history, ProcessKey key)
{
    size_t capacity = key.pid == NO_PID ? GPU_POINTS : PROCESS_POINTS;
    Track *track = malloc(sizeof *track + capacity * sizeof track->points[0]);
    if (!track || !ARRAY_ADD(history->tracks, track)) {
        free(track);
        return NULL;
    }
    *track = (Track){key, capacity};
    index_add(&history->index, KEY(key), history->tracks.count - 1);
    return track;
}

static void extend(History *history, ProcessKey key, const void *record)
{
    Track *track = find(history, key);
    track = track ? track : add(history, key);
    if (!track || !track->capacity)
        return;
    uint64_t missed = MIN(history->newest - track->newest, track->capacity);
    for (uint64_t age = 0; age < missed; age++)
        for (Trend trend = 0; trend < TREND_COUNT; trend++)
            track->points[(history->newest - age) % track->capacity][trend] = NAN;

    track->newest = history->newest;
    track->seen = true;
    for (Trend trend = 0; trend < TREND_COUNT; trend++)
        track->points[track->newest % track->capacity][trend] =
            (float)value_or_nan(metric_get(track_metric(track, trend), record));
}

static void drop_unseen(History *history)
{
    ARRAY_EACH (slot, history->tracks) {
        if ((*slot)->seen) {
            (*slot)->seen = false;
        } else {
            free(*slot);
            *slot = NULL;
        }
    }
    ARRAY_KEEP(slot, history->tracks, *slot);
    if (history->tracks.count != history->index.count)
        INDEX_ARRAY(&history->index, slot, history->tracks, KEY((*slot)->key));
}

void history_add(History *history, const Snapshot *snapshot, double interval)
{
    /* A snapshot that comes early replaces the latest point. Time that runs back, or a first
     * snapshot, leaves all that went before behind. */
    double intervals = (snapshot->uptime - history->newest_at) / interval + 0.5;
    uint64_t steps =
        history->newest && intervals >= 0 ? (uint64_t)MIN(intervals, GPU_POINTS) : GPU_POINTS;
    history->newest += steps;
    if (steps)
        history->newest_at = snapshot->uptime;

    ARRAY_EACH (gpu, snapshot->gpus)
        extend(history, key_of_gpu(gpu), gpu);
    ARRAY_EACH (process, snapshot->processes)
        extend(history, process_row_key(process), process);
    drop_unseen(history);
}

void history_free(History *history)
{
    drop_unseen(history);
    ARRAY_FREE(history->tracks);
    index_free(&history->index);
}

const Track *history_of_gpu(const History *history, const Gpu *gpu)
{
    return find(history, key_of_gpu(gpu));
}

const Track *history_of_process(const History *history, const Process *process)
{
    return find(history, process_row_key(process));
}

double track_point(const Track *track, Trend trend, size_t age)
{
    if (!track || age >= track->capacity)
        return NAN;
    return track->points[(track->newest - age) % track->capacity][trend];
}
