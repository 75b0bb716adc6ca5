/* Taking in snapshots. summary_figures.c has what is read from the result. */
#include "model/summary/summary.h"

#include "base/utf8.h"
#include "model/summary/usage.h"

#define GAP_INTERVALS 3
#define SHORTEST_GAP 5.0 /* seconds; a round that waits for a stuck GPU is no gap */

/* The weight of a snapshot that stands for no time, so that its peak counts. */
#define INSTANT 1e-6

/* The period of time that one snapshot stands for. */
typedef struct {
    double seconds;
    bool continues;     /* from the previous snapshot, with no gap */
    size_t first, last; /* buckets */
    SamplePlace place;
} Step;

static Value as_level(Step step, Value value)
{
    return step.place == SAMPLE_CLOSING ? (Value){0} : value;
}

static Value as_mean(Step step, Value value)
{
    return step.place == SAMPLE_OPENING ? (Value){0} : value;
}

static void add_step(Timeline *timeline, Step step, Value value)
{
    timeline_add(timeline, step.first, step.last, value, step.seconds);
}

#define KEEP_TEXT(field, value) keep_text(field, sizeof(field), value)

static void keep_text(char *field, size_t size, Value value)
{
    if (value_known(value) && strncmp(field, value.text, size - UTF8_MAX_BYTES) != 0)
        utf8_clean(field, size, value.text, strlen(value.text));
}

static void keep_known(Value *kept, Value fresh)
{
    if (value_known(fresh))
        *kept = fresh;
}

static void coarsen(Summary *summary)
{
    summary->bucket_seconds *= 2;
    timeline_coarsen(&summary->sm);
    timeline_coarsen(&summary->memory);
    ARRAY_EACH (gpu, summary->gpus) {
        timeline_coarsen(&(*gpu)->util);
        timeline_coarsen(&(*gpu)->memory);
        timeline_coarsen(&(*gpu)->power);
    }
    ARRAY_EACH (process, summary->processes) {
        timeline_coarsen(&(*process)->sm);
        timeline_coarsen(&(*process)->memory);
    }
}

size_t summary_bucket_count(const Summary *summary)
{
    return summary->samples ? MAX((size_t)(summary->seconds / summary->bucket_seconds + 0.5), 1)
                            : 0;
}

static Step advance(Summary *summary, const Snapshot *snapshot, SamplePlace place)
{
    double interval = summary->subject.interval;
    if (!summary->samples) {
        summary->start_time = snapshot->time;
        summary->bucket_seconds = interval;
    }
    bool follows = summary->samples && place != SAMPLE_OPENING;
    double elapsed = follows ? CLAMP(snapshot->uptime - summary->last_uptime, 0, 1e10) : 0;
    bool is_gap = elapsed > MAX(GAP_INTERVALS * MAX(interval, snapshot->interval), SHORTEST_GAP);
    summary->last_uptime = snapshot->uptime;
    summary->seconds += elapsed;
    summary->gap_seconds += is_gap ? elapsed : 0;
    summary->samples++;
    while (summary->seconds / summary->bucket_seconds > TIMELINE_BUCKETS)
        coarsen(summary);

    Step step = {is_gap ? INSTANT : MAX(elapsed, INSTANT), follows && !is_gap, .place = place};
    step.last = summary_bucket_count(summary) - 1;
    step.first =
        MIN((size_t)(MAX(summary->seconds - step.seconds, 0) / summary->bucket_seconds + 0.5),
            step.last);
    return step;
}

/* By UUID where there is one: an index can pass to another GPU. */
static GpuSummary *find_gpu(Summary *summary, const Gpu *gpu)
{
    ARRAY_EACH (known, summary->gpus)
        if (value_known(gpu->uuid) && (*known)->uuid[0]
                ? text_equal((*known)->uuid, gpu->uuid.text)
                : (*known)->shown_index == value_int(gpu->index))
            return *known;
    GpuSummary *fresh = calloc(1, sizeof *fresh);
    if (fresh && ARRAY_ADD(summary->gpus, fresh))
        return fresh;
    free(fresh);
    return NULL;
}

/* From the driver's counter; from the power readings where there is none or it was reset. */
static Value energy_since_last(GpuSummary *known, const Gpu *gpu, Step step)
{
    double joules = value_or_nan(gpu->energy_joules) - value_or_nan(known->last_counter);
    double watts = value_or_nan(gpu->power_watts);
    if (!(joules >= 0))
        joules = (value_known(known->last_watts) ? (watts + known->last_watts.number) / 2 : watts) *
                 step.seconds;
    known->last_counter = gpu->energy_joules;
    known->last_watts = gpu->power_watts;
    return step.continues && !isnan(joules) ? value_number(joules) : value_unknown(VALUE_STALE);
}

static bool is_same_process(const ProcessSummary *known, const GpuSummary *gpu,
                            const Process *process)
{
    return known->pid == value_int(process->pid) && known->gpu == gpu &&
           known->start_ticks == process->start_ticks.number;
}

/* The entry of the shortest-lived process that has ended. */
static ProcessSummary *take_over_entry(Summary *summary)
{
    ProcessSummary *briefest = NULL;
    ARRAY_EACH (known, summary->processes)
        if ((*known)->last_sample + 1 < summary->samples &&
            (!briefest || (*known)->seconds < briefest->seconds))
            briefest = *known;
    summary->processes_left_out += briefest != NULL;
    return briefest ? memset(briefest, 0, sizeof *briefest) : NULL;
}

static ProcessSummary *find_process(Summary *summary, const GpuSummary *gpu, const Process *process)
{
    for (size_t i = summary->processes.count; i-- > 0;) /* the living are mostly the latest */
        if (is_same_process(summary->processes.items[i], gpu, process))
            return summary->processes.items[i];
    if (summary->processes.count >= SUMMARY_MOST_PROCESSES)
        return take_over_entry(summary);
    ProcessSummary *fresh = calloc(1, sizeof *fresh);
    if (fresh && ARRAY_ADD(summary->processes, fresh))
        return fresh;
    free(fresh);
    return NULL;
}

static void add_process(Summary *summary, const GpuSummary *gpu, const Process *process, Step step)
{
    ProcessSummary *known = find_process(summary, gpu, process);
    if (!known)
        return;
    known->gpu = gpu;
    known->pid = value_int(process->pid);
    known->start_ticks = process->start_ticks.number;
    known->seconds += step.seconds;
    known->last_sample = summary->samples;
    keep_known(&known->rank, process->rank);
    KEEP_TEXT(known->user, process->user);
    KEEP_TEXT(known->job, process->job_id);
    KEEP_TEXT(known->command, process->command);
    add_step(&known->sm, step, as_mean(step, process->sm_percent));
    add_step(&known->memory, step, as_level(step, process->gpu_memory_bytes));
}

/* Returns how many of the subject's processes are on the GPU. */
static int add_processes(Summary *summary, const Snapshot *snapshot, const Gpu *gpu,
                         GpuSummary *known, Step step)
{
    int count = 0;
    int computing = 0;
    Value sm = {0};
    ARRAY_EACH (process, snapshot->processes) {
        if (!value_same_number(process->gpu, gpu->index) || !process_uses_gpu(process))
            continue;
        count++;
        computing += process_computes(process);
        value_accumulate(&sm, as_mean(step, process->sm_percent));
        add_process(summary, known, process, step);
    }
    if (value_known(sm)) {
        double percent = CLAMP(sm.number, 0, 100);
        summary->sm_seconds[(int)(percent + 0.5)] += step.seconds;
        summary->sm_sum += percent * step.seconds;
    }
    known->shared |= count && value_int(gpu->compute_process_count) > computing;
    return count;
}

static void add_gpu(Summary *summary, const Snapshot *snapshot, const Gpu *gpu, Step step)
{
    GpuSummary *known = find_gpu(summary, gpu);
    if (!known)
        return;
    known->shown_index = value_int(gpu->index);
    known->index = value_int(gpu_own_index(gpu));
    KEEP_TEXT(known->host, snapshot_host_of(snapshot, gpu->host));
    KEEP_TEXT(known->uuid, gpu->uuid);
    KEEP_TEXT(known->name, gpu->name);
    keep_known(&known->memory_total_bytes, gpu->memory_total_bytes);
    keep_known(&known->power_limit_watts, gpu->power_limit_watts);
    add_step(&known->util, step, as_mean(step, gpu->util_percent));
    add_step(&known->memory, step, as_level(step, gpu->memory_used_bytes));
    add_step(&known->power, step, gpu->power_watts);

    SubjectKind kind = summary->subject.kind;
    bool in_use = add_processes(summary, snapshot, gpu, known, step) || kind == SUBJECT_MACHINE ||
                  kind == SUBJECT_GPUS;
    step.continues &= known->last_sample + 1 == summary->samples; /* its own file may have a gap */
    known->last_sample = summary->samples;
    Value joules = energy_since_last(known, gpu, step);
    if (in_use || known->was_in_use) /* the interval in which it came or went counts too */
        value_accumulate(&known->energy_joules, joules);
    known->was_in_use = in_use;
    known->counts |= in_use;

    if (kind != SUBJECT_COMMAND) {
        accounts_charge(&summary->users, PROCESS_METRIC(user), snapshot, gpu, step.seconds, joules);
        accounts_charge(&summary->jobs, PROCESS_METRIC(job_id), snapshot, gpu, step.seconds,
                        joules);
    }
}

static FindingSummary *find_finding(Summary *summary, const Finding *finding)
{
    FindingSummary fresh = {(FindingKind)value_int(finding->kind),
                            (Severity)value_int(finding->severity), .since = finding->since,
                            .first_at = summary->seconds};
    KEEP_TEXT(fresh.id, finding->id);
    KEEP_TEXT(fresh.host, finding->host);
    ARRAY_EACH (known, summary->findings)
        if (known->kind == fresh.kind && value_int(known->pid) == value_int(finding->pid) &&
            text_equal(known->gpu_uuid, value_text_or(finding->gpu_uuid, "")) &&
            (known->gpu_uuid[0] || value_int(known->gpu) == value_int(finding->gpu)) &&
            (value_known(finding->gpu) || text_equal(known->host, fresh.host)))
            return known;
    if (summary->findings.count < SUMMARY_MOST_FINDINGS)
        return ARRAY_ADD(summary->findings, fresh)
                   ? &summary->findings.items[summary->findings.count - 1]
                   : NULL;

    /* A full list makes room for what is more urgent. */
    ARRAY_EACH (known, summary->findings)
        if (finding_summary_compare(known, &fresh) > 0)
            return memcpy(known, &fresh, sizeof fresh);
    return NULL;
}

static void add_finding(Summary *summary, const Snapshot *snapshot, const Finding *finding,
                        Step step)
{
    if (kinds_include(summary->ignored, value_int(finding->kind)))
        return;
    const Gpu *gpu = snapshot_gpu(snapshot, finding->gpu);
    const GpuSummary *about = gpu ? find_gpu(summary, gpu) : NULL;
    FindingSummary *known = !about || about->was_in_use ? find_finding(summary, finding) : NULL;
    if (!known)
        return;
    if (known->last_sample != summary->samples) /* a GPU's MIG instances may each have it */
        known->seconds += step.seconds;
    known->last_sample = summary->samples;
    known->gpu = gpu ? gpu_own_index(gpu) : finding->gpu;
    known->pid = finding->pid;
    known->rank = finding->rank;
    if (value_int(finding->severity) <= (int)known->severity) {
        known->severity = (Severity)value_int(finding->severity);
        KEEP_TEXT(known->message, finding->message);
        KEEP_TEXT(known->cure, finding->cure);
    }
    KEEP_TEXT(known->host, gpu ? snapshot_host_of(snapshot, gpu->host) : finding->host);
    KEEP_TEXT(known->gpu_uuid, finding->gpu_uuid);
    KEEP_TEXT(known->job, finding->job_id);
}

void summary_add_at(Summary *summary, const Snapshot *snapshot, SamplePlace place)
{
    Step step = advance(summary, snapshot, place);
    ARRAY_EACH (gpu, snapshot->gpus)
        add_gpu(summary, snapshot, gpu, step);
    summary->blind_samples += usage_may_be_hidden(snapshot);
    summary->is_demo |= snapshot->origin == ORIGIN_DEMO;

    Usage usage = usage_of(snapshot);
    Value held = as_level(step, usage.memory_bytes);
    if (summary->subject.kind != SUBJECT_GPUS) {
        add_step(&summary->sm, step, as_mean(step, usage.sm_percent));
        add_step(&summary->memory, step, held);
    }
    if (usage.gpu_count)
        usage_raise_peak(&summary->memory_peak_bytes, held);
    ARRAY_EACH (finding, snapshot->findings)
        add_finding(summary, snapshot, finding, step);
}

void summary_add(Summary *summary, const Snapshot *snapshot)
{
    summary_add_at(summary, snapshot, SAMPLE_WITHIN);
}
