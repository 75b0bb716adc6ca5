#include "model/kernels/profile.h"

#include "model/summary/keep.h"

/* In traced seconds: how far a trace must get before its older reading is replaced. */
#define FIRST_STEP 0.5
#define STEP 5.0

/* A name's position; that of OTHER_KERNELS when there is no room, or INDEX_NONE without memory. */
static size_t find_name(KernelProfile *profile, const char *name)
{
    size_t position = index_find(&profile->name_index, KEY(key_text(name)));
    if (position != INDEX_NONE)
        return position;
    bool is_full = profile->names.count >= PROFILE_MOST_NAMES ||
                   profile->name_bytes >= PROFILE_MOST_NAME_BYTES;
    if (is_full) {
        name = OTHER_KERNELS;
        if ((position = index_find(&profile->name_index, KEY(key_text(name)))) != INDEX_NONE)
            return position;
    }
    const char *copy = arena_copy(&profile->texts, name, strlen(name));
    if (!copy || !ARRAY_ADD(profile->names, copy))
        return INDEX_NONE;
    profile->name_bytes += strlen(name);
    index_add(&profile->name_index, KEY(key_text(name)), profile->names.count - 1);
    return profile->names.count - 1;
}

static TracedDevice *find_device(TracedProcess *process, int number)
{
    ARRAY_EACH (device, process->devices)
        if (device->device == number)
            return device;
    TracedDevice *fresh = ARRAY_PUSH(process->devices);
    if (fresh)
        fresh->device = number;
    return fresh;
}

/* `index` holds the process's kernels by name. */
static TracedKernel *find_kernel(TracedProcess *process, Index *index, size_t name)
{
    size_t position = index_find(index, KEY(name));
    if (position != INDEX_NONE)
        return &process->kernels.items[position];
    if (name == INDEX_NONE || !ARRAY_ADD(process->kernels, (TracedKernel){name}))
        return NULL;
    index_add(index, KEY(name), process->kernels.count - 1);
    return &process->kernels.items[process->kernels.count - 1];
}

static double counter_of(Value value)
{
    return value_known(value) ? CLAMP(value.number, 0, (double)UINT64_MAX) : 0;
}

static void take_trace(TracedProcess *process, const Snapshot *snapshot, const Trace *row)
{
    KEEP_TEXT(process->host, snapshot_host_of(snapshot, row->host));
    KEEP_TEXT(process->name, row->name);
    KEEP_TEXT(process->job, row->job_id);
    keep_text(process->fault, sizeof process->fault, value_text(value_text_or(row->fault, "")));
    keep_text(process->cure, sizeof process->cure, value_text(value_text_or(row->cure, "")));
    keep_known(&process->pid, row->pid);
    keep_known(&process->rank, row->rank);
    process->held_seconds = row->held_seconds;
    process->has_ended = value_true(row->ended);
    process->dropped_count = MAX(process->dropped_count, counter_of(row->dropped_count));
    process->late_count = MAX(process->late_count, counter_of(row->late_count));

    KernelTotals totals;
    TracedDevice *device =
        kernel_totals_of(row, &totals) ? find_device(process, value_int(row->device)) : NULL;
    if (!device)
        return;
    device->latest = totals;
    device->start_seconds = counter_of(row->start_us) / 1e6;
    device->age_seconds = row->age_seconds;
    if (snapshot_gpu(snapshot, row->gpu))
        device->gpu = snapshot_own_gpu_index(snapshot, row->gpu);
}

/* The rows are the process's whole list. A kernel that is no longer in it is among the others. */
static void take_kernels(KernelProfile *profile, TracedProcess *process, const Kernel *rows,
                         size_t count)
{
    Index index = {0};
    INDEX_ARRAY(&index, kernel, process->kernels, KEY(kernel->name));
    ARRAY_EACH (kernel, process->kernels)
        kernel->readings[READING_LISTED] = (KernelRuns){0};
    for (const Kernel *row = rows; row < rows + count; row++) {
        size_t name = find_name(profile, value_text_or(row->name, OTHER_KERNELS));
        TracedKernel *kernel = find_kernel(process, &index, name);
        if (!kernel)
            continue;
        kernel->readings[READING_LISTED].count += counter_of(row->launch_count);
        kernel->readings[READING_LISTED].seconds += counter_of(row->time_ns) / 1e9;
    }
    ARRAY_KEEP(kernel, process->kernels, kernel->readings[READING_LISTED].count > 0);
    process->last_listed = profile->samples;
    index_free(&index);
}

static void copy_readings(TracedProcess *process, Reading to, Reading from)
{
    ARRAY_EACH (device, process->devices)
        device->readings[to] = device->readings[from];
    ARRAY_EACH (kernel, process->kernels)
        kernel->readings[to] = kernel->readings[from];
    process->dropped[to] = process->dropped[from];
}

static void advance_readings(TracedProcess *process)
{
    double advance = 0;
    bool has_newer = false;
    process->dropped[READING_LISTED] = process->dropped_count;
    ARRAY_EACH (device, process->devices) {
        double marked = device->readings[READING_NEWER].traced_seconds;
        device->readings[READING_LISTED] = device->latest;
        advance = MAX(advance, device->latest.traced_seconds - marked);
        has_newer |= marked > 0;
    }
    if (has_newer && advance < (process->has_older ? STEP : FIRST_STEP))
        return;
    copy_readings(process, READING_OLDER, READING_NEWER);
    copy_readings(process, READING_NEWER, READING_LISTED);
    process->has_older = has_newer;
}

static void free_process(TracedProcess *process)
{
    ARRAY_FREE(process->devices);
    ARRAY_FREE(process->kernels);
    *process = (TracedProcess){0};
}

static void fold_into(TracedProcess *rest, const TracedProcess *process)
{
    rest->folded_count++;
    rest->dropped_count += process->dropped_count;
    rest->late_count += process->late_count;
    if (process->fault[0]) {
        memcpy(rest->fault, process->fault, sizeof rest->fault);
        memcpy(rest->cure, process->cure, sizeof rest->cure);
    }
    ARRAY_EACH (device, process->devices) {
        TracedDevice *sum = find_device(rest, 0);
        if (!sum)
            continue;
        double end = device->start_seconds + device->latest.traced_seconds;
        rest->folded_start = MIN(rest->folded_start, device->start_seconds);
        rest->folded_end = MAX(rest->folded_end, end);
        kernel_totals_add(&sum->latest, &device->latest);
        kernel_totals_add(&sum->readings[READING_LISTED], &device->readings[READING_LISTED]);
    }

    Index index = {0};
    INDEX_ARRAY(&index, kernel, rest->kernels, KEY(kernel->name));
    ARRAY_EACH (kernel, process->kernels) {
        TracedKernel *sum = find_kernel(rest, &index, kernel->name);
        if (!sum)
            continue;
        sum->readings[READING_LISTED].count += kernel->readings[READING_LISTED].count;
        sum->readings[READING_LISTED].seconds += kernel->readings[READING_LISTED].seconds;
    }
    index_free(&index);
}

static bool is_gone(const KernelProfile *profile, const TracedProcess *process)
{
    return !process->folded_count && process->last_sample != profile->samples &&
           (process->has_ended || profile->forgets_ended);
}

static TracedProcess *find_rest(KernelProfile *profile)
{
    ARRAY_EACH (process, profile->processes)
        if (process->folded_count)
            return process;
    TracedProcess *fresh = ARRAY_PUSH(profile->processes);
    if (fresh)
        *fresh = (TracedProcess){
            .id = 1, .has_ended = true, .folded_start = INFINITY, .last_sample = profile->samples};
    return fresh;
}

static void drop_gone(KernelProfile *profile)
{
    size_t gone = 0;
    ARRAY_EACH (process, profile->processes)
        gone += is_gone(profile, process);
    size_t most = profile->forgets_ended ? 0 : PROFILE_MOST_ENDED;
    if (gone <= most)
        return;

    TracedProcess *rest = profile->forgets_ended ? NULL : find_rest(profile);
    ARRAY_EACH (process, profile->processes) {
        if (gone > most && is_gone(profile, process)) {
            if (rest)
                fold_into(rest, process);
            free_process(process);
            gone--;
        }
    }
    ARRAY_KEEP(process, profile->processes, process->id);
    if (!profile->processes.count) /* which gives up their names too */
        kernel_profile_free(profile);
}

static TracedProcess *find_process(KernelProfile *profile, const Index *index, Value trace_id)
{
    size_t position = index_find(index, KEY(key_value(trace_id)));
    return position == INDEX_NONE ? NULL : &profile->processes.items[position];
}

static void take_traces(KernelProfile *profile, Index *index, const Snapshot *snapshot)
{
    ARRAY_EACH (row, snapshot->traces) {
        uint64_t id = key_value(row->trace_id);
        if (id && !index_has(index, KEY(id)) && ARRAY_ADD(profile->processes, (TracedProcess){id}))
            index_add(index, KEY(id), profile->processes.count - 1);
        TracedProcess *process = find_process(profile, index, row->trace_id);
        if (process) {
            process->last_sample = profile->samples;
            take_trace(process, snapshot, row);
        }
    }
}

void kernel_profile_add(KernelProfile *profile, const Snapshot *snapshot)
{
    if (!(snapshot->groups & GROUP_TRACES))
        return;
    profile->samples++;
    Index index = {0};
    INDEX_ARRAY(&index, process, profile->processes, KEY(process->id));
    take_traces(profile, &index, snapshot);

    const Kernel *rows = snapshot->kernels.items;
    for (size_t first = 0, end = 0; first < snapshot->kernels.count; first = end) {
        while (++end < snapshot->kernels.count &&
               value_same_text(rows[end].trace_id, rows[first].trace_id))
            continue;
        TracedProcess *process = find_process(profile, &index, rows[first].trace_id);
        if (process)
            take_kernels(profile, process, rows + first, end - first);
    }
    ARRAY_EACH (process, profile->processes)
        if (process->last_sample == profile->samples &&
            (process->last_listed == profile->samples || !process->kernels.count))
            advance_readings(process);
    index_free(&index);
    drop_gone(profile);
}

double traced_process_age(const TracedProcess *process)
{
    double least = NAN;
    ARRAY_EACH (device, process->devices)
        if (!(least < value_or_nan(device->age_seconds)))
            least = value_or_nan(device->age_seconds);
    return least;
}

void kernel_profile_free(KernelProfile *profile)
{
    ARRAY_EACH (process, profile->processes)
        free_process(process);
    ARRAY_FREE(profile->processes);
    ARRAY_FREE(profile->names);
    arena_free(&profile->texts);
    index_free(&profile->name_index);
    *profile = (KernelProfile){.forgets_ended = profile->forgets_ended};
}
