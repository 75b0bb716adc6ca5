#include "probe/gpu/nvml/usage.h"

#include "os/clock.h"

enum {
    USUAL_SAMPLES = 128,
    MOST_SAMPLES = 65536,
    SURELY_BUSY_PERCENT = 50,

    /* In microseconds. */
    FIRST_WINDOW = 1000000, /* a cursor of 0 would average over the driver's whole history */
    DRIVER_PERIOD = 200000, /* it samples about six times a second */
    CLOCK_SLACK = 1000000,
};

void nv_usage_reset(NvUsage *usage, ValueStatus status)
{
    usage->samples.count = 0;
    usage->status = status;
    usage->cursor = 0;
}

static bool is_plausible(const NvProcessSample *sample, uint64_t now)
{
    return sample->sm <= 100 && sample->memory_bus <= 100 && sample->encoder <= 100 &&
           sample->decoder <= 100 && sample->unix_microseconds <= now + CLOCK_SLACK;
}

static bool keep_newest(NvUsage *usage, const NvProcessSample *sample)
{
    ARRAY_EACH (kept, usage->samples) {
        if (kept->pid == sample->pid) {
            if (sample->unix_microseconds > kept->unix_microseconds)
                *kept = *sample;
            return true;
        }
    }
    return ARRAY_ADD(usage->samples, *sample);
}

static void take_samples(NvUsage *usage, const NvProcessSample *samples, unsigned count,
                         uint64_t asked_at)
{
    uint64_t now = (uint64_t)(clock_unix() * 1e6);
    uint64_t newest = 0;
    usage->samples.count = 0;
    usage->absent_means_idle = true;
    for (const NvProcessSample *sample = samples; sample < samples + count; sample++) {
        if (sample->pid == 0)
            continue;
        bool current = sample->unix_microseconds >= usage->cursor;
        if (is_plausible(sample, now) && current && keep_newest(usage, sample))
            newest = MAX(newest, sample->unix_microseconds);
        else
            usage->absent_means_idle = false;
    }

    /* The cursor must move through idle time too, or the next mean would include that time. */
    if (newest)
        usage->cursor = newest;
    else if (usage->absent_means_idle)
        usage->cursor = asked_at;
}

void nv_usage_read(NvUsage *usage, const Nvml *api, NvDevice device, Value gpu_util)
{
    uint64_t asked_at = (uint64_t)(clock_unix() * 1e6);
    if (!usage->cursor || usage->cursor > asked_at + CLOCK_SLACK)
        usage->cursor = asked_at - FIRST_WINDOW;

    NvProcessSample usual[USUAL_SAMPLES] = {0};
    NvProcessSample *large = NULL;
    unsigned capacity = USUAL_SAMPLES;
    unsigned count = capacity;
    NvResult result = NV_CALL(api->process_samples, device, usual, &count, usage->cursor);
    if (result == NV_BUFFER_TOO_SMALL) {
        count = capacity = 2 * CLAMP(count, capacity, MOST_SAMPLES);
        large = calloc(capacity, sizeof *large);
        if (large)
            result = NV_CALL(api->process_samples, device, large, &count, usage->cursor);
    }

    bool asked_too_soon = result == NV_NOT_FOUND && asked_at < usage->cursor + DRIVER_PERIOD;
    if (asked_too_soon) {
        /* The driver has no newer samples, so the previous ones still hold. */
    } else if (result == NV_OK || result == NV_NOT_FOUND) {
        take_samples(usage, large ? large : usual, result == NV_OK ? MIN(count, capacity) : 0,
                     asked_at);
        usage->status = VALUE_KNOWN;
        if (!usage->samples.count && value_or_nan(gpu_util) >= SURELY_BUSY_PERCENT)
            usage->absent_means_idle = false; /* the GPU is busy, but no process has a sample */
    } else {
        nv_usage_reset(usage, nv_status(result));
    }
    free(large);
}
