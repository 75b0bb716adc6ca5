#include "codec/smi_log/samples.h"

#include "codec/smi_log/readings.h"
#include "model/findings/detector.h"
#include "model/snapshot/merge.h"

#define ONE_SAMPLE 0.9    /* of a GPU's interval; a row that comes later is the next sample's */
#define SIMILAR_RATIO 1.5 /* of two steps at the same pace */
#define HALF_AN_HOUR 1800.0

typedef struct {
    Snapshot part; /* of the sample at hand */
    Detector detector;
    bool has_rows, lists_processes;
} SampledHost;

typedef struct {
    size_t sample; /* the latest that it was in, from 1 */
    size_t row;    /* in its host's part of that */
    double at, step;
    Value first_lifetime_errors;
} SampledGpu;

struct LogSamples {
    const LogSurvey *survey;
    LogRows rows;
    const Row *next; /* it has been read, and begins the next sample */
    SampledHost *hosts;
    SampledGpu *gpus;
    Merger merger;

    /* Of the sample at hand. */
    size_t count;
    ARRAY(size_t) present; /* hosts */
    Round round;
    double at, uptime, time, interval;
};

LogSamples *log_samples_open(const LogSurvey *survey, Lines *lines)
{
    LogSamples *samples = calloc(1, sizeof *samples);
    if (!samples)
        return NULL;
    samples->survey = survey;
    samples->hosts = calloc(survey->hosts.count, sizeof *samples->hosts);
    samples->gpus = calloc(survey->gpus.count, sizeof *samples->gpus);
    samples->merger.spans_hosts = true;
    if (!samples->hosts || !samples->gpus) {
        log_samples_close(samples);
        return NULL;
    }
    for (size_t i = 0; i < survey->hosts.count; i++)
        samples->hosts[i].detector.window = DETECTOR_UNLIMITED;
    log_rows_start(&samples->rows, lines, &survey->plan, false);
    return samples;
}

void log_samples_close(LogSamples *samples)
{
    if (!samples)
        return;
    for (size_t i = 0; samples->hosts && i < samples->survey->hosts.count; i++) {
        snapshot_free(&samples->hosts[i].part);
        detector_free(&samples->hosts[i].detector);
    }
    log_rows_free(&samples->rows);
    merger_free(&samples->merger);
    ARRAY_FREE(samples->present);
    index_free(&samples->round);
    free(samples->hosts);
    free(samples->gpus);
    free(samples);
}

/* A series that the survey did not see is from a file that has been rewritten since. */
static const Row *read_row(LogSamples *samples, Error *error)
{
    const Row *row = log_rows_next(&samples->rows, error);
    return row && row->series < samples->survey->gpus.count ? row : NULL;
}

static void begin_sample(LogSamples *samples, const Row *first)
{
    double step = samples->count++ ? first->at - samples->at : 0;
    double time = first->time.seconds;

    /* Summer time may have begun, or ended during a gap. Short steps are as long as they look. */
    double shift = first->time.kind == TIME_LOCAL && step > HALF_AN_HOUR
                       ? log_time_zone_shift(time - step, time)
                       : 0;
    step -= shift < step ? shift : 0;
    samples->at = first->at;
    samples->uptime += step;
    samples->time = first->time.kind == TIME_LOCAL ? log_time_to_unix(time, samples->time + step)
                    : first->time.kind == TIME_ABSOLUTE ? time
                                                        : 0;
    samples->interval = 0;
    samples->present.count = 0;
    index_clear(&samples->round);
}

static double interval_of(const LogSamples *samples, const Row *row)
{
    double own = samples->survey->gpus.items[row->series].interval;
    return own > 0 ? own : samples->survey->interval;
}

static bool is_of_next_sample(const LogSamples *samples, const Row *row)
{
    double step = samples->gpus[row->series].step;
    double elapsed = row->at - samples->at;
    if (round_repeats(&samples->round, row))
        return true;
    return row->kind <= ROW_PROCESS &&
           elapsed >= ONE_SAMPLE * (step > 0 ? step : interval_of(samples, row));
}

/* A log may change its pace when it is restarted, so a step like the one before it is no gap. */
static void note_step(LogSamples *samples, SampledGpu *gpu, const Row *row)
{
    double step = gpu->sample ? row->at - gpu->at : 0;
    bool keeps_pace = step <= SIMILAR_RATIO * gpu->step && gpu->step <= SIMILAR_RATIO * step;
    samples->interval =
        MAX(samples->interval, keeps_pace && step > 0 ? gpu->step : interval_of(samples, row));
    gpu->sample = samples->count;
    gpu->at = row->at;
    gpu->step = step;
}

static void add_row(LogSamples *samples, const Row *row)
{
    const SurveyedGpu *surveyed = &samples->survey->gpus.items[row->series];
    SampledHost *host = &samples->hosts[surveyed->host];
    SampledGpu *known = &samples->gpus[row->series];
    if (!host->has_rows && !ARRAY_ADD(samples->present, surveyed->host))
        return;
    round_add(&samples->round, row);
    host->has_rows = true;
    host->lists_processes |= row->kind == ROW_LISTING || row->kind == ROW_PROCESS;
    if (row->kind == ROW_LISTING)
        return;
    if (known->sample != samples->count) {
        if (!ARRAY_ADD(host->part.gpus, (Gpu){.index = value_number(surveyed->number)}))
            return;
        known->row = host->part.gpus.count - 1;
        note_step(samples, known, row);
    }
    Gpu *gpu = &host->part.gpus.items[known->row];
    log_readings_add(&host->part, gpu, row, samples->survey->has_process_use);
    log_readings_count_new_errors(gpu, &known->first_lifetime_errors);
}

static int by_index(const void *a, const void *b)
{
    return COMPARE(value_int(((const Gpu *)a)->index), value_int(((const Gpu *)b)->index));
}

static void finish_part(const LogSamples *samples, size_t position)
{
    const LogSurvey *survey = samples->survey;
    SampledHost *host = &samples->hosts[position];
    Snapshot *part = &host->part;
    const char *name = survey->hosts.items[position].text;
    part->time = samples->time;
    part->uptime = samples->uptime;
    part->interval = samples->interval;
    part->origin = ORIGIN_RECORDING;
    part->groups = GROUP_CORE | GROUP_HEALTH | GROUP_FAN | GROUP_PSTATE | GROUP_DETAIL |
                   (survey->groups & ~GROUPS_RARE);
    part->host.state = value_number(HOST_OK);
    if (survey->hosts.count > 1 || *name > '9') /* a lone task's number is no host's name */
        part->host.name = snapshot_text(part, span_of(*name ? name : "unnamed"));
    ARRAY_SORT(part->gpus, by_index);
    log_readings_finish(part, host->lists_processes);
    detector_examine(&host->detector, part);
    host->has_rows = host->lists_processes = false;
}

bool log_samples_next(LogSamples *samples, Snapshot *snapshot, Error *error)
{
    const Row *row = samples->count ? samples->next : read_row(samples, error);
    if (!row)
        return false;
    begin_sample(samples, row);
    do
        add_row(samples, row);
    while ((row = read_row(samples, error)) && !is_of_next_sample(samples, row));
    samples->next = row;

    snapshot_clear(snapshot);
    ARRAY_EACH (position, samples->present) {
        Snapshot *part = &samples->hosts[*position].part;
        finish_part(samples, *position);
        if (samples->survey->hosts.count == 1)
            SWAP(*snapshot, *part);
        else
            merger_add(&samples->merger, snapshot, part);
        snapshot_clear(part);
    }
    snapshot->uptime = samples->uptime;
    return !error->kind;
}
