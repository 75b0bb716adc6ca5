#include "serve/past/digest.h"

#include "model/summary/keep.h"
#include "os/clock.h"

static void keep_ended(void *context, const Event *event)
{
    Digest *digest = context;
    bool is_job = event->episode->is_job;
    if (event->episode->gone == 0)
        return;
    if (digest->ended_counts[is_job] < DIGEST_MOST_ENDED &&
        ARRAY_ADD(digest->ended, *event->episode))
        digest->ended_counts[is_job]++;
    else
        digest->left_out[is_job]++;
}

Digest *digest_new(const char *path, TimeRange range, double step_seconds)
{
    Digest *digest = malloc(sizeof *digest);
    char *copy = strdup(path);
    if (!digest || !copy) {
        free(digest);
        free(copy);
        return NULL;
    }
    *digest = (Digest){copy, .step_seconds = step_seconds, .finder.handler = {keep_ended, digest},
                       .range = range};
    return digest;
}

static DigestGpu *find_gpu(Digest *digest, const Snapshot *snapshot, const Gpu *gpu)
{
    GpuKey key = gpu_place(snapshot, gpu);
    if (!index_has(&digest->gpu_index, KEY(key)) && ARRAY_ADD(digest->gpus, (DigestGpu){key}))
        index_add(&digest->gpu_index, KEY(key), digest->gpus.count - 1);
    size_t position = index_find(&digest->gpu_index, KEY(key));
    return position < digest->gpus.count ? &digest->gpus.items[position] : NULL;
}

static void add_readings(DigestGpu *known, const Gpu *gpu, uint32_t step)
{
    if (!known->points.count || known->points.items[known->points.count - 1].step != step) {
        known->util = known->power = (Mean){0};
        if (!ARRAY_ADD(known->points, (DigestPoint){step, .memory_bytes = NAN}))
            return;
    }
    DigestPoint *point = &known->points.items[known->points.count - 1];
    mean_add(&known->util, gpu->util_percent, 1);
    mean_add(&known->power, gpu->power_watts, 1);
    point->util_percent = (float)value_or_nan(mean_or(known->util, (Value){0}));
    point->power_watts = (float)value_or_nan(mean_or(known->power, (Value){0}));
    if (value_known(gpu->memory_used_bytes) &&
        !(point->memory_bytes > gpu->memory_used_bytes.number))
        point->memory_bytes = (float)gpu->memory_used_bytes.number;
}

static void note_sights(double clear_from[SIGHT_COUNT], const Snapshot *snapshot, const Gpu *gpu)
{
    for (Sight sight = 0; sight < SIGHT_COUNT; sight++)
        if (clear_from[sight] == 0 && sight_is_clear(sight, snapshot, gpu))
            clear_from[sight] = snapshot->time;
}

double digest_first_sight(const Digest *digest, const Episode *episode)
{
    size_t position = index_find(&digest->gpu_index, KEY(episode->gpu_place));
    const double *clear_from = position < digest->gpus.count
                                   ? digest->gpus.items[position].clear_from
                                   : digest->clear_from;
    return clear_from[sight_needed_for(episode)];
}

static void add_snapshot(Digest *digest, const Snapshot *snapshot)
{
    if (digest->first_time == 0) {
        const double day = 86400; /* of room for a clock that is set back */
        digest->first_time = snapshot->time;
        digest->origin =
            (double)(int64_t)((snapshot->time - day) / digest->step_seconds) * digest->step_seconds;
    }
    digest->is_demo |= snapshot->origin == ORIGIN_DEMO;
    event_finder_add(&digest->finder, snapshot);
    note_sights(digest->clear_from, snapshot, NULL);
    double step = (snapshot->time - digest->origin) / digest->step_seconds;
    ARRAY_EACH (gpu, snapshot->gpus) {
        DigestGpu *known = step >= 0 && step < UINT32_MAX ? find_gpu(digest, snapshot, gpu) : NULL;
        if (!known)
            continue;
        KEEP_TEXT(known->host, snapshot_host_of(snapshot, gpu->host));
        KEEP_TEXT(known->name, gpu->name);
        keep_known(&known->memory_total_bytes, gpu->memory_total_bytes);
        keep_known(&known->power_limit_watts, gpu->power_limit_watts);
        note_sights(known->clear_from, snapshot, gpu);
        add_readings(known, gpu, (uint32_t)step);
    }
}

static void stop_reading(Digest *digest)
{
    if (digest->playback)
        playback_close(digest->playback);
    digest->playback = NULL;
}

bool digest_read(Digest *digest, const PastSettings *settings, bool may_grow, double deadline)
{
    Error error = {0};
    if (digest->is_finished)
        return true;
    if (clock_monotonic() >= deadline)
        return false;
    if (!digest->playback)
        digest->playback = playback_open(
            (InputRequest){&digest->path, 1, .range = digest->range, .follows = true}, &error);

    Snapshot snapshot = {0};
    bool has_all = !digest->playback;
    while (!has_all && clock_monotonic() < deadline) {
        if (playback_next(digest->playback, &snapshot, &error)) {
            past_withhold(settings, &snapshot);
            add_snapshot(digest, &snapshot);
        } else {
            has_all = error.kind || !playback_look_for_more(digest->playback, &error);
        }
    }
    snapshot_free(&snapshot);

    /* A file that has no sample yet is opened again next time. */
    bool is_empty = digest->first_time == 0;
    digest->is_finished =
        has_all &&
        (!may_grow || (!is_empty && (error.kind || !playback_may_grow(digest->playback))));
    if (digest->is_finished || (has_all && is_empty))
        stop_reading(digest);
    return has_all;
}

void digest_free(Digest *digest)
{
    stop_reading(digest);
    ARRAY_EACH (gpu, digest->gpus)
        ARRAY_FREE(gpu->points);
    ARRAY_FREE(digest->gpus);
    index_free(&digest->gpu_index);
    event_finder_free(&digest->finder);
    ARRAY_FREE(digest->ended);
    free(digest->path);
    free(digest);
}
