#include "model/past/history.h"

enum {
    NO_PID = -2, /* -1 is an unknown one */
    PROCESS_DETAIL_DIVISOR = 6,
    GONE_TRACKS = 32
};

const Metric *trend_gpu_metric(Trend trend)
{
    const Metric *metrics[] = {GPU_METRIC(util_percent), GPU_METRIC(memory_used_bytes),
                               GPU_METRIC(power_watts), GPU_METRIC(temperature_celsius)};
    return metrics[trend];
}

const Metric *trend_process_metric(Trend trend)
{
    const Metric *metrics[] = {PROCESS_METRIC(sm_percent), PROCESS_METRIC(gpu_memory_bytes),
                               PROCESS_METRIC(cpu_percent), PROCESS_METRIC(rss_bytes)};
    return metrics[trend];
}

static ProcessKey key_of_gpu(const Gpu *gpu)
{
    return (ProcessKey){.pid = NO_PID, .gpu = value_int(gpu->index)};
}

static Track *find(const History *history, ProcessKey key)
{
    size_t position = index_find(&history->index, KEY(key));
    return position == INDEX_NONE ? NULL : &history->tracks.items[position].track;
}

static Track *find_or_add(History *history, ProcessKey key)
{
    Track *track = find(history, key);
    KeyedTrack *added = track ? NULL : ARRAY_PUSH(history->tracks);
    if (!added)
        return track;
    added->key = key;
    index_add(&history->index, KEY(key), history->tracks.count - 1);
    return &added->track;
}

/* How long it ran, against how long ago that was. */
static double worth_at(const KeyedTrack *keyed, double at)
{
    const Track *track = &keyed->track;
    const TrackPoint *first = track->points.items;
    double last_at = track->points.count ? first[track->points.count - 1].at : NAN;
    if (keyed->key.pid == NO_PID || last_at >= at)
        return INFINITY;
    return track->points.count ? (last_at - first->at + first->seconds) / (at - last_at) : 0;
}

static int worthiest_first(const void *first, const void *second, void *at)
{
    return COMPARE(worth_at(second, *(double *)at), worth_at(first, *(double *)at));
}

/* Waits until twice as many have gone as are kept, so that it seldom sorts. */
static void drop_gone(History *history, size_t present, double at)
{
    if (history->tracks.count <= present + 2 * (size_t)GONE_TRACKS)
        return;
    qsort_r(history->tracks.items, history->tracks.count, sizeof(KeyedTrack), worthiest_first, &at);
    while (history->tracks.count > present + GONE_TRACKS) {
        Track *gone = &history->tracks.items[--history->tracks.count].track;
        ARRAY_FREE(gone->points);
    }
    INDEX_ARRAY(&history->index, keyed, history->tracks, KEY(keyed->key));
}

typedef struct {
    double at, now, interval;
    Retention retention;
} Addition;

static void extend(Track *track, const Addition *addition, const Metric *(*metric_of)(Trend),
                   const void *record)
{
    float readings[TREND_COUNT];
    for (Trend trend = 0; trend < TREND_COUNT; trend++)
        readings[trend] =
            metric_of(trend) ? (float)value_or_nan(metric_get(metric_of(trend), record)) : NAN;
    if (track) {
        track_add(track, addition->at, addition->interval, readings);
        track_thin(track, addition->now, addition->retention);
    }
}

static const Metric *trend_host_metric(Trend trend)
{
    return trend == TREND_CPU   ? METRIC_OF(host_scope, Host, cpu_percent)
           : trend == TREND_RAM ? METRIC_OF(host_scope, Host, memory_used_bytes)
                                : NULL;
}

void history_add(History *history, const Snapshot *snapshot, double at, double now, double interval)
{
    Addition addition = {at, now, interval, history->retention};
    ARRAY_EACH (gpu, snapshot->gpus)
        extend(find_or_add(history, key_of_gpu(gpu)), &addition, trend_gpu_metric, gpu);
    if (history->gpus_only)
        return;
    extend(&history->host, &addition, trend_host_metric, &snapshot->host);

    addition.retention.detail /= PROCESS_DETAIL_DIVISOR;
    ARRAY_EACH (process, snapshot->processes)
        extend(find_or_add(history, process_row_key(process)), &addition, trend_process_metric,
               process);
    drop_gone(history, snapshot->gpus.count + snapshot->processes.count, at);
}

void history_prepend(History *history, History *earlier)
{
    track_prepend(&history->host, &earlier->host);
    ARRAY_EACH (keyed, earlier->tracks) {
        Track *track = find_or_add(history, keyed->key);
        if (track)
            track_prepend(track, &keyed->track);
    }
    history_free(earlier);
}

void history_truncate(History *history, double at)
{
    track_truncate(&history->host, at);
    ARRAY_EACH (keyed, history->tracks)
        track_truncate(&keyed->track, at);
}

void history_free(History *history)
{
    ARRAY_EACH (keyed, history->tracks)
        ARRAY_FREE(keyed->track.points);
    ARRAY_FREE(history->tracks);
    ARRAY_FREE(history->host.points);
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
