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
    return track->pid == NO_PID ? of_gpu[trend] : of_process[trend];
}

static Track gpu_key(const Gpu *gpu)
{
    return (Track){value_int(gpu->index), NO_PID, 0, GPU_POINTS};
}

static Track process_key(const Process *process)
{
    double start = value_known(process->start_ticks) ? process->start_ticks.number : 0;
    return (Track){value_int(process->gpu), value_int(process->pid), start, PROCESS_POINTS};
}

/* Begins at `hint`, since tracks mostly come in the order in which they are asked for. */
static Track **find(const History *history, const Track *key, size_t hint)
{
    for (size_t i = 0; i < history->tracks.count; i++) {
        Track **slot = &history->tracks.items[(hint + i) % history->tracks.count];
        if ((*slot)->pid == key->pid && (*slot)->gpu == key->gpu &&
            (*slot)->start_ticks == key->start_ticks)
            return slot;
    }
    return NULL;
}

static Track *find_or_add(History *history, const Track *key, size_t hint)
{
    Track **slot = find(history, key, hint);
    if (slot)
        return *slot;
    Track *track = malloc(sizeof *track + key->capacity * sizeof track->points[0]);
    if (!track || !ARRAY_ADD(history->tracks, track)) {
        free(track);
        return NULL;
    }
    *track = *key;
    return track;
}

static void extend(History *history, Track key, const void *record, size_t hint)
{
    Track *track = find_or_add(history, &key, hint);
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

    size_t position = 0;
    ARRAY_EACH (gpu, snapshot->gpus)
        extend(history, gpu_key(gpu), gpu, position++);
    ARRAY_EACH (process, snapshot->processes)
        extend(history, process_key(process), process, position++);
    drop_unseen(history);
}

void history_free(History *history)
{
    drop_unseen(history);
    ARRAY_FREE(history->tracks);
}

static const Track *track_with(const History *history, Track key)
{
    Track **slot = find(history, &key, 0);
    return slot ? *slot : NULL;
}

const Track *history_of_gpu(const History *history, const Gpu *gpu)
{
    return track_with(history, gpu_key(gpu));
}

const Track *history_of_process(const History *history, const Process *process)
{
    return track_with(history, process_key(process));
}

double track_point(const Track *track, Trend trend, size_t age)
{
    if (!track || age >= track->capacity)
        return NAN;
    return track->points[(track->newest - age) % track->capacity][trend];
}
