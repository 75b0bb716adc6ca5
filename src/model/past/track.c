#include "model/past/track.h"

#include <math.h>

#define LATE_SAMPLE 1.5 /* intervals, after which one counts as missed */

enum {
    LEAST_BETWEEN_THINNINGS = 32,
    BRIEF_TRACK = 64,          /* points; until then, several share a page */
    DAY_POINTS_PER_DETAIL = 15 /* at a sample a second */
};

void track_add(Track *track, double at, double interval, const float readings[TREND_COUNT])
{
    double gap = track->points.count ? at - track->points.items[track->points.count - 1].at : NAN;
    TrackPoint *point = gap <= 0 ? NULL : ARRAY_PUSH(track->points);
    if (!point)
        return;
    point->at = at;
    point->seconds = (float)(gap < LATE_SAMPLE * interval ? gap : interval);
    for (Trend trend = 0; trend < TREND_COUNT; trend++)
        point->mean[trend] = point->peak[trend] = readings[trend];
}

static void merge(TrackPoint *point, const TrackPoint *next)
{
    float share = next->seconds / (point->seconds + next->seconds);
    for (Trend trend = 0; trend < TREND_COUNT; trend++) {
        if (isnan(point->mean[trend])) {
            point->mean[trend] = next->mean[trend];
            point->peak[trend] = next->peak[trend];
        } else if (!isnan(next->mean[trend])) {
            point->mean[trend] += (next->mean[trend] - point->mean[trend]) * share;
            point->peak[trend] = MAX(point->peak[trend], next->peak[trend]);
        }
    }
    point->seconds += (float)(next->at - point->at);
    point->at = next->at;
}

/* Untouched room costs nothing, whereas growing by steps leaves as much again in holes. */
static void make_room_for_day(Track *track, Retention retention)
{
    size_t capacity = (size_t)retention.detail * DAY_POINTS_PER_DETAIL + LEAST_BETWEEN_THINNINGS;
    TrackPoint *points = capacity > track->points.capacity
                             ? reallocarray(track->points.items, capacity, sizeof *points)
                             : NULL;
    if (points) {
        track->points.items = points;
        track->points.capacity = capacity;
    }
}

void track_thin(Track *track, double now, Retention retention)
{
    if (track->points.count == BRIEF_TRACK)
        make_room_for_day(track, retention);
    if (track->points.count < track->thin_at)
        return;
    size_t kept = 0;
    ARRAY_EACH (point, track->points) {
        TrackPoint *last = kept ? &track->points.items[kept - 1] : NULL;
        double age = now - point->at;
        if (last && (point->at - last->at + last->seconds) * retention.detail <= age)
            merge(last, point);
        else if (age <= retention.seconds)
            track->points.items[kept++] = *point;
    }
    track->points.count = kept;
    track->thin_at = kept + MAX(kept / 16, LEAST_BETWEEN_THINNINGS);
}

/* The position of the first point that ends at or after this time. */
static size_t first_from(const Track *track, double at)
{
    size_t low = 0;
    for (size_t high = track->points.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (track->points.items[middle].at < at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void track_truncate(Track *track, double at)
{
    track->points.count = first_from(track, at);
}

void track_prepend(Track *track, Track *earlier)
{
    if (track->points.count)
        track_truncate(earlier, track->points.items->at);
    ARRAY_EACH (point, track->points)
        ARRAY_ADD(earlier->points, *point);
    ARRAY_FREE(track->points);
    SWAP(*track, *earlier);
}

double track_mean_at(const Track *track, Trend trend, double at)
{
    size_t position = track ? first_from(track, at) : 0;
    if (!track || position == track->points.count)
        return NAN;
    const TrackPoint *point = &track->points.items[position];
    return point->at - point->seconds <= at ? point->mean[trend] : NAN;
}

Steps steps_until(double end, double seconds, int count)
{
    double step = seconds / count;
    double whole = (double)(int64_t)CLAMP(end / step, -1e18, 1e18);
    return (Steps){(whole + (whole * step < end) - count) * step, step, count};
}

int steps_position(Steps steps, double at)
{
    double position = (at - steps.start) / steps.step;
    return position > 0 ? (int)MIN(position - 1e-3, steps.count) : -1;
}

/* The points whose middles are in one step. It has none while `seconds` is 0. */
typedef struct {
    int position;
    double from, to, seconds, sum;
    float peak;
} Bin;

typedef struct {
    Steps steps;
    float *means, *peaks;
} Resampling;

/* From one bin's values at `from` to another's at `to`. Steps that have a value keep it. */
static void join(const Resampling *out, int from, const Bin *first, int to, const Bin *second)
{
    float mean = (float)(first->sum / first->seconds);
    float rise = (float)(second->sum / second->seconds) - mean;
    for (int x = MAX(from, 0); x <= MIN(to, out->steps.count - 1); x++) {
        float share = to > from ? (float)(x - from) / (float)(to - from) : 0;
        if (isnan(out->means[x])) {
            out->means[x] = mean + rise * share;
            out->peaks[x] = first->peak + (second->peak - first->peak) * share;
        }
    }
}

static void close_bin(const Resampling *out, const Bin *before, const Bin *bin)
{
    if (before->seconds > 0 && bin->seconds > 0 && bin->from - before->to < out->steps.step / 2) {
        if (bin->position > before->position + 1)
            join(out, before->position, before, bin->position, bin);
        out->means[bin->position] = (float)(bin->sum / bin->seconds);
        out->peaks[bin->position] = bin->peak;
        return;
    }
    if (bin->seconds > 0)
        join(out, MIN(steps_position(out->steps, bin->from + out->steps.step / 2), bin->position),
             bin, bin->position, bin);
    if (before->seconds > 0)
        join(out, before->position, before, steps_position(out->steps, before->to), before);
}

void track_resample(const Track *track, Trend trend, Steps steps, float *means, float *peaks)
{
    for (int x = 0; x < steps.count; x++)
        means[x] = peaks[x] = NAN;
    const Resampling out = {steps, means, peaks};
    Bin before = {0};
    Bin bin = {0};
    for (size_t i = track ? first_from(track, steps.start) : 0; track && i < track->points.count;
         i++) {
        const TrackPoint *point = &track->points.items[i];
        if (point->at - point->seconds >= steps.start + steps.step * steps.count)
            break;
        if (isnan(point->mean[trend]))
            continue;
        int position = steps_position(steps, point->at - point->seconds / 2);
        position = CLAMP(position, 0, steps.count - 1);
        if (bin.seconds == 0 || position != bin.position) {
            close_bin(&out, &before, &bin);
            before = bin;
            bin = (Bin){position, point->at - point->seconds, .peak = point->peak[trend]};
        }
        bin.to = point->at;
        bin.seconds += point->seconds;
        bin.sum += (double)point->mean[trend] * point->seconds;
        bin.peak = MAX(bin.peak, point->peak[trend]);
    }
    close_bin(&out, &before, &bin);
    close_bin(&out, &bin, &(Bin){0});
}
