/* Taking in snapshots. summary_figures.c has what is read from the result. */
#include "model/summary/summary.h"

#include "model/jobs/allocation_use.h"
#include "model/summary/keep.h"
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

bool summary_is_gap(double seconds, double interval)
{
    return seconds > MAX(GAP_INTERVALS * interval, SHORTEST_GAP);
}

static size_t first_bucket(const Summary *summary, Step step)
{
    return MIN((size_t)(MAX(summary->seconds - step.seconds, 0) / summary->bucket_seconds + 0.5),
               step.last);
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
    bool is_gap = summary_is_gap(elapsed, MAX(interval, snapshot->interval));
    summary->last_uptime = snapshot->uptime;
    summary->seconds += elapsed;
    summary->gap_seconds += is_gap ? elapsed : 0;
    summary->samples++;
    while (summary->seconds / summary->bucket_seconds > TIMELINE_BUCKETS)
        coarsen(summary);

    Step step = {is_gap ? INSTANT : MAX(elapsed, INSTANT), follows && !is_gap, .place = place};
    step.last = summary_bucket_count(summary) - 1;
    step.first = first_bucket(summary, step);
    return step;
}

/* The GPU's position in the summary; INDEX_NONE when memory runs out. */
static size_t find_gpu(Summary *summary, const Snapshot *snapshot, const Gpu *gpu)
{
    GpuKey key = gpu_key(snapshot, gpu);
    size_t position = gpu_index_find(&summary->gpu_index, key);
    if (position == INDEX_NONE) {
        GpuSummary *fresh = calloc(1, sizeof *fresh);
        position = summary->gpus.count;
        if (!fresh || !ARRAY_ADD(summary->gpus, fresh)) {
            free(fresh);
            return INDEX_NONE;
        }
    }
    GpuKey *latest = &summary->gpus.items[position]->key;
    if (!key_equal(KEY(*latest), KEY(key)) || !key.uuid)
        gpu_index_put(&summary->gpu_index, *latest = key, position);
    return position;
}

/* From the driver's counter; from the power readings where there is none or it was reset. When a
 * GPU answers again after a hang, the counter has all that it used meanwhile. */
static Value energy_since_last(GpuSummary *known, const Gpu *gpu, Step step)
{
    if (!step.continues)
        known->last_counter = (Value){0};
    double joules = value_or_nan(gpu->energy_joules) - value_or_nan(known->last_counter);
    double watts = value_or_nan(gpu->power_watts);
    if (joules >= 0)
        joules = MAX(joules - known->estimated_joules, 0);
    else
        joules = (value_known(known->last_watts) ? (watts + known->last_watts.number) / 2 : watts) *
                 step.seconds;
    known->estimated_joules = value_known(gpu->energy_joules)
                                  ? 0
                                  : known->estimated_joules + (isnan(joules) ? 0 : joules);
    keep_known(&known->last_counter, gpu->energy_joules);
    known->last_watts = gpu->power_watts;
    return step.continues && !isnan(joules) ? value_number(joules) : value_unknown(VALUE_STALE);
}

/* Empties the entry of the shortest-lived process that has ended, and gives its position. */
static size_t make_room(Summary *summary)
{
    if (summary->full_in_sample == summary->samples)
        return INDEX_NONE;
    ProcessSummary **briefest = NULL;
    ARRAY_EACH (known, summary->processes)
        if ((*known)->last_sample + 1 < summary->samples &&
            (!briefest || (*known)->seconds < (*briefest)->seconds))
            briefest = known;
    if (!briefest) {
        summary->full_in_sample = summary->samples;
        return INDEX_NONE;
    }
    summary->processes_left_out++;
    index_remove(&summary->process_index, KEY((*briefest)->key));
    memset(*briefest, 0, sizeof **briefest);
    return (size_t)(briefest - summary->processes.items);
}

static ProcessSummary *find_process(Summary *summary, ProcessKey key)
{
    size_t position = index_find(&summary->process_index, KEY(key));
    if (position != INDEX_NONE)
        return summary->processes.items[position];

    if (summary->processes.count >= SUMMARY_MOST_PROCESSES) {
        position = make_room(summary);
    } else {
        ProcessSummary *fresh = calloc(1, sizeof *fresh);
        if (fresh && ARRAY_ADD(summary->processes, fresh))
            position = summary->processes.count - 1;
        else
            free(fresh);
    }
    bool was_left_out = index_has(&summary->unlisted_before, KEY(key));
    if (position == INDEX_NONE) {
        summary->processes_left_out += index_add(&summary->unlisted, KEY(key), 0) && !was_left_out;
        return NULL;
    }
    summary->processes_left_out -= was_left_out;
    index_add(&summary->process_index, KEY(key), position);
    summary->processes.items[position]->key = key;
    return summary->processes.items[position];
}

static void add_process(Summary *summary, const Snapshot *snapshot, const GpuUser *user, Step step)
{
    const Process *process = user->process;
    ProcessKey key = process_key(process);
    key.gpu = (int)user->gpu;
    ProcessSummary *known = find_process(summary, key);
    if (!known)
        return;
    known->gpu = summary->gpus.items[user->gpu];
    known->gpu_index = value_int(snapshot_own_gpu_index(snapshot, process->gpu));
    KEEP_TEXT(known->host, snapshot_host_of(snapshot, process->host));
    known->seconds += step.seconds;
    known->last_sample = summary->samples;
    keep_known(&known->rank, process->rank);
    KEEP_TEXT(known->user, process->user);
    KEEP_TEXT(known->job, process->job_id);
    KEEP_TEXT(known->command, process->command);
    KEEP_TEXT(known->name, process->name);
    add_step(&known->sm, step, as_mean(step, process->sm_percent));
    add_step(&known->memory, step, as_level(step, process->gpu_memory_bytes));
}

static void raise_peak_per_gpu(Summary *summary, const Gpu *gpu, Value bytes)
{
    if (value_known(bytes) && !(bytes.number <= value_or_nan(summary->memory_peak_per_gpu_bytes))) {
        summary->memory_peak_per_gpu_bytes = bytes;
        summary->peak_gpu_total_bytes = gpu->memory_total_bytes;
    }
}

/* Returns whether others compute on the GPU too. */
static bool add_processes(Summary *summary, const Snapshot *snapshot, const Gpu *gpu,
                          GpuUsers users, Step step)
{
    int computing = 0;
    Value sm = {0};
    Value memory = {0};
    ARRAY_EACH (user, users) {
        computing += process_computes(user->process);
        value_accumulate(&sm, as_mean(step, user->process->sm_percent));
        value_accumulate(&memory, as_level(step, user->process->gpu_memory_bytes));
        add_process(summary, snapshot, user, step);
    }
    bool is_of_whole = summary->subject.kind == SUBJECT_GPUS && !users.count;
    raise_peak_per_gpu(summary, gpu, is_of_whole ? gpu->memory_used_bytes : memory);
    if (value_known(sm)) {
        double percent = CLAMP(sm.number, 0, 100);
        summary->sm_seconds[(int)(percent + 0.5)] += step.seconds;
        summary->sm_sum += percent * step.seconds;
    }
    return users.count && value_int(gpu->compute_process_count) > computing;
}

/* A log's sample lacks the GPUs whose rows were lost, or whose host logs at another pace. Their
 * next reading stands for the whole time since their last. */
static Step since_own_sample(const Summary *summary, const Snapshot *snapshot, GpuSummary *known,
                             Step step)
{
    double seconds = summary->seconds - known->last_seconds;
    known->last_seconds = summary->seconds;
    if (!known->last_sample || known->last_sample + 1 == summary->samples ||
        summary_is_gap(seconds, MAX(summary->subject.interval, snapshot->interval)))
        return step;
    known->last_sample = summary->samples - 1;
    step.seconds = MAX(seconds, INSTANT);
    step.first = first_bucket(summary, step);
    step.continues = true;
    return step;
}

static void add_gpu(Summary *summary, const Snapshot *snapshot, const Gpu *gpu, GpuSummary *known,
                    GpuUsers users, Step step)
{
    if (summary->subject.kind == SUBJECT_GPUS)
        step = since_own_sample(summary, snapshot, known, step);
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
    bool is_shared = add_processes(summary, snapshot, gpu, users, step);
    bool may_be_shared = users.count && gpu_lists_in_part(gpu);
    known->shared |= is_shared;
    known->may_be_shared |= may_be_shared;
    bool in_use = users.count || known->allocated_in == summary->samples ||
                  kind == SUBJECT_MACHINE || kind == SUBJECT_GPUS;
    step.continues &= known->last_sample + 1 == summary->samples; /* its own file may have a gap */
    known->last_sample = summary->samples;
    Value joules = energy_since_last(known, gpu, step);
    if (in_use || known->was_in_use) /* the interval in which it came or went counts too */
        value_accumulate(&known->energy_joules, joules);
    known->was_in_use = in_use;
    known->counts |= in_use;
    known->has_answered |= value_int(gpu->state) == GPU_OK;

    Coverage *coverage = &summary->coverage;
    coverage->is_on_gpu |= kind == SUBJECT_GPUS;
    coverage->is_unknown[MEASURE_ENERGY] |= in_use && step.continues && !value_known(joules);
    coverage->is_own_users = kind == SUBJECT_COMMAND;
    if (kind != SUBJECT_GPUS)
        coverage_note_processes(coverage, snapshot, gpu, users, known->has_answered);

    GpuInterval interval = {users, step.seconds, joules, is_shared || may_be_shared,
                            is_shared ? sharing_of(&summary->sharing, gpu->index) : NULL};
    for (AccountKind of = 0; of < ACCOUNT_KIND_COUNT && kind != SUBJECT_COMMAND; of++)
        accounts_charge(&summary->accounts[of], of, interval);
}

static void add_allocations(Summary *summary, const Snapshot *snapshot, Step step)
{
    if (summary->subject.kind == SUBJECT_COMMAND)
        return;
    AllocationUses uses = allocation_uses_find(snapshot);
    ARRAY_EACH (allocation, snapshot->allocations) {
        const Gpu *gpu = snapshot_gpu(snapshot, allocation->gpu);
        size_t position = gpu ? find_gpu(summary, snapshot, gpu) : INDEX_NONE;
        if (position == INDEX_NONE)
            continue;
        summary->gpus.items[position]->allocated_in = summary->samples;
        Value is_idle = allocation_is_idle(&uses, snapshot, allocation);
        for (AccountKind kind = 0; kind < ACCOUNT_KIND_COUNT; kind++)
            accounts_charge_allocation(&summary->accounts[kind], kind, allocation, step.seconds,
                                       is_idle);
    }
    allocation_uses_free(&uses);
}

static int by_gpu(const void *first, const void *second)
{
    const GpuUser *a = first;
    const GpuUser *b = second;
    return a->gpu != b->gpu ? COMPARE(a->gpu, b->gpu) : COMPARE(a->process, b->process);
}

/* A GPU that several containers recorded has several rows. It counts once, with all their
 * processes. */
static void add_gpus(Summary *summary, const Snapshot *snapshot, Step step)
{
    ARRAY(size_t) positions = {0}; /* in the summary, of each row */
    ARRAY_EACH (gpu, snapshot->gpus)
        ARRAY_ADD(positions, find_gpu(summary, snapshot, gpu));

    GpuUsers users = {0};
    ARRAY_EACH (process, snapshot->processes) {
        const Gpu *gpu = process_uses_gpu(process) ? snapshot_gpu(snapshot, process->gpu) : NULL;
        size_t row = gpu ? (size_t)(gpu - snapshot->gpus.items) : SIZE_MAX;
        if (row < positions.count)
            ARRAY_ADD(users, (GpuUser){positions.items[row], process});
    }
    ARRAY_SORT(users, by_gpu);
    TABLE_EACH (accounts, summary->accounts)
        accounts->at_once = users.count + snapshot->allocations.count;
    Index firsts = {0};
    INDEX_ARRAY(&firsts, user, users, KEY(user->gpu));

    for (size_t row = 0; row < positions.count; row++) {
        size_t position = positions.items[row];
        if (position == INDEX_NONE ||
            summary->gpus.items[position]->last_sample == summary->samples)
            continue;
        size_t first = index_find(&firsts, KEY(position));
        GpuUsers own = {first < users.count ? users.items + first : NULL};
        while (own.items && first + own.count < users.count && own.items[own.count].gpu == position)
            own.count++;
        add_gpu(summary, snapshot, &snapshot->gpus.items[row], summary->gpus.items[position], own,
                step);
    }
    index_free(&firsts);
    ARRAY_FREE(users);
    ARRAY_FREE(positions);
}

static FindingSummary *find_finding(Summary *summary, const Finding *finding)
{
    FindingKey key = finding_key(finding);
    size_t position = index_find(&summary->finding_index, KEY(key));
    if (position != INDEX_NONE)
        return &summary->findings.items[position];

    FindingSummary fresh = {key, (FindingKind)value_int(finding->kind),
                            (Severity)value_int(finding->severity), .since = finding->since,
                            .first_at = summary->seconds};
    KEEP_TEXT(fresh.id, finding->id);
    FindingSummary *entry =
        summary->findings.count < SUMMARY_MOST_FINDINGS ? ARRAY_PUSH(summary->findings) : NULL;
    for (size_t i = 0; !entry && i < summary->findings.count;
         i++) /* a full list makes room for what is more urgent */
        if (finding_summary_compare(&summary->findings.items[i], &fresh) > 0)
            entry = &summary->findings.items[i];
    if (!entry)
        return NULL;
    index_remove(&summary->finding_index, KEY(entry->key));
    index_add(&summary->finding_index, KEY(key), (size_t)(entry - summary->findings.items));
    return memcpy(entry, &fresh, sizeof fresh);
}

static void add_finding(Summary *summary, const Snapshot *snapshot, const Finding *finding,
                        Step step)
{
    if (kinds_include(summary->ignored, value_int(finding->kind)))
        return;
    const Gpu *gpu = snapshot_gpu(snapshot, finding->gpu);
    size_t about = gpu ? find_gpu(summary, snapshot, gpu) : INDEX_NONE;
    bool matters = about == INDEX_NONE || summary->gpus.items[about]->was_in_use;
    FindingSummary *known = matters ? find_finding(summary, finding) : NULL;
    if (!known)
        return;
    if (known->last_sample != summary->samples) /* containers that share a GPU may each have it */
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
    SWAP(summary->unlisted, summary->unlisted_before);
    index_clear(&summary->unlisted);
    add_allocations(summary, snapshot, step);
    add_gpus(summary, snapshot, step);
    coverage_advance(&summary->coverage, snapshot, step.seconds);
    summary->blind_samples += usage_may_be_hidden(snapshot);
    summary->is_demo |= snapshot->origin == ORIGIN_DEMO;

    Usage usage = usage_of(snapshot);
    Value held = as_level(step, usage.memory_bytes);
    if (summary->subject.kind != SUBJECT_GPUS || summary->processes.count) {
        add_step(&summary->sm, step, as_mean(step, usage.sm_percent));
        add_step(&summary->memory, step, held);
    }
    if (usage.gpu_count)
        usage_raise_peak(&summary->memory_peak_bytes, held);
    ARRAY_EACH (finding, snapshot->findings)
        add_finding(summary, snapshot, finding, step);

    if ((summary->subject.kind == SUBJECT_COMMAND || summary->job[0]) &&
        !summary->has_several_files)
        stays_add(&summary->stays, snapshot, summary->seconds);
    if (!summary->is_phase)
        phases_add(&summary->phases, summary, snapshot);
    kernel_profile_add(&summary->kernels, snapshot);
    if (place != SAMPLE_OPENING)
        stack_summary_add(&summary->stacks, snapshot, (Moment){snapshot->time, summary->seconds},
                          step.seconds);
}

void summary_add(Summary *summary, const Snapshot *snapshot)
{
    summary_add_at(summary, snapshot, SAMPLE_WITHIN);
}
