#include "probe/kernels/reader.h"

#include "model/kernels/totals.h"
#include "model/select/visible.h"
#include "model/snapshot/keys.h"
#include "os/clock.h"
#include "probe/jobs/attribution.h"

/* In one snapshot. Together they keep within what a recording can describe. */
enum {
    MOST_PROCESSES = 1024,
    MOST_TRACE_ROWS = 4096,
    MOST_KERNEL_ROWS = 8192,
};

/* One pass over folders. */
typedef struct {
    TraceReader *reader;
    Snapshot *snapshot;
    bool is_own, with_kernels;
    size_t process_count; /* that the rows for kernels are divided among */
} Pass;

static const Process *find_listed(const Snapshot *snapshot, int pid, size_t *gpu_count)
{
    const Process *found = NULL;
    ARRAY_EACH (process, snapshot->processes) {
        if (value_int(process->pid) == pid && value_true(process->resolved)) {
            found = process;
            *gpu_count += process_uses_gpu(process);
        }
    }
    return found;
}

static Value text_if_any(Snapshot *snapshot, const char *text)
{
    return *text ? snapshot_text(snapshot, span_of(text)) : (Value){0};
}

static Value rank_of(const TraceHeader *header, const Process *listed)
{
    if (listed && value_known(listed->rank))
        return listed->rank;
    return attribution_rank_in(header->launcher_variables, sizeof header->launcher_variables);
}

static Trace describe_process(const TracedFile *file, const char *name, const Process *listed,
                              Snapshot *snapshot)
{
    const TraceHeader *header = &file->contents.header;
    bool has_stopped = file->fault.kind && !file->was_cut_short;
    return (Trace){
        .trace_id = snapshot_text(snapshot, span_of(name)),
        .pid = file->pid ? value_number(file->pid) : value_unknown(VALUE_DENIED),
        .name = listed ? listed->name : text_if_any(snapshot, header->program),
        .rank = rank_of(header, listed),
        .job_id = listed ? listed->job_id : value_unknown(VALUE_NONE),
        .ended = value_number(file->has_ended),
        .fault = text_if_any(snapshot, file->fault.problem),
        .cure = text_if_any(snapshot, file->fault.cure),
        .held_seconds =
            has_stopped ? value_unknown(VALUE_STALE) : value_number((double)header->held_for / 1e9),
        .dropped_count = value_number((double)header->dropped_count),
        .late_count = value_number((double)header->late_count),
    };
}

static Value age_of(const TracedFile *file, const TraceDevice *device)
{
    double now =
        file->has_ended ? (double)file->contents.header.written_at / 1e9 : clock_monotonic();
    return value_number(MAX(now - (double)device->delivered_at / 1e9, 0));
}

static Value gpu_with_uuid(const Snapshot *snapshot, const TraceDevice *device)
{
    char uuid[48];
    text_format(uuid, sizeof uuid, "GPU-%s", format_uuid(device->uuid).text);
    const Gpu *gpu = device->has_uuid ? device_by_uuid(snapshot, span_of(uuid)).gpu : NULL;
    return gpu ? gpu->index : value_unknown(VALUE_STALE);
}

static void describe_device(Trace *row, const TraceDevice *device)
{
    row->device = value_number(device->device);
    row->start_us = value_number((double)(uint64_t)(device->start / 1000));
    row->traced_ns = value_number((double)device->traced);
    row->busy_ns = value_number((double)device->busy);
    row->kernel_ns = value_number((double)device->kernel);
    row->communication_ns = value_number((double)device->communication);
    row->compute_ns = value_number((double)device->compute);
    row->short_gap_ns = value_number((double)device->short_gaps);
    row->launch_count = value_number((double)device->kernel_count);
    row->to_device_bytes = value_number((double)device->to_device_bytes);
    row->to_host_bytes = value_number((double)device->to_host_bytes);
    row->pageable_to_device_bytes = value_number((double)device->pageable_to_device_bytes);
    row->pageable_to_host_bytes = value_number((double)device->pageable_to_host_bytes);
    row->on_device_bytes = value_number((double)device->on_device_bytes);
}

static int longest_first(const void *first, const void *second)
{
    return COMPARE(((const TraceKernel *)second)->time, ((const TraceKernel *)first)->time);
}

/* Names that demangle alike become one row, and so do those beyond the process's share of rows. */
static void add_kernels(const Pass *pass, Value trace_id)
{
    TraceReader *reader = pass->reader;
    TraceContents *contents = &reader->file.contents;
    KernelList *rows = &pass->snapshot->kernels;
    size_t count = contents->header.kernel_count;
    size_t named = MIN(count, MOST_KERNEL_ROWS / pass->process_count - 1);
    array_sort(contents->kernels, count, sizeof(TraceKernel), longest_first);

    ARRAY(Span) names = {0};
    for (size_t i = 0; i < named; i++)
        ARRAY_ADD(names, trace_contents_name(contents, &contents->kernels[i]));
    if (names.count && (reader->demangler || (reader->demangler = demangler_new())))
        demangler_run(reader->demangler, names.items, names.count);

    Index places = {0};
    for (size_t i = 0; i < count; i++) {
        bool has_name = i < names.count && names.items[i].length;
        Value name = has_name ? snapshot_long_text(pass->snapshot, names.items[i])
                              : value_text(OTHER_KERNELS);
        size_t place = index_find(&places, KEY(key_value(name)));
        if (place == INDEX_NONE && ARRAY_ADD(*rows, (Kernel){trace_id, name}))
            index_add(&places, KEY(key_value(name)), place = rows->count - 1);
        if (place == INDEX_NONE)
            continue;
        Kernel *row = &rows->items[place];
        value_accumulate(&row->launch_count, value_number((double)contents->kernels[i].count));
        value_accumulate(&row->time_ns, value_number((double)contents->kernels[i].time));
    }
    index_free(&places);
    ARRAY_FREE(names);
}

static void add_process(const Pass *pass, const char *name)
{
    const TracedFile *file = &pass->reader->file;
    Snapshot *snapshot = pass->snapshot;
    size_t gpu_count = 0;
    const Process *listed = find_listed(snapshot, file->pid, &gpu_count);
    Trace row = describe_process(file, name, listed, snapshot);
    if (!pass->is_own) {
        Buffer lineage = {0};
        traced_process_add_lineage(&lineage, file->pid);
        row.lineage = text_if_any(snapshot, buffer_text(&lineage));
        row.user = value_text(users_name(&pass->reader->users, file->contents.owner));
        row.uid = value_number(file->contents.owner);
        buffer_free(&lineage);
    }

    size_t device_count = file->contents.header.device_count;
    if (!device_count)
        ARRAY_ADD(snapshot->traces, row);
    for (size_t i = 0; i < device_count; i++) {
        describe_device(&row, &file->contents.devices[i]);
        row.age_seconds = age_of(file, &file->contents.devices[i]);
        row.gpu = gpu_with_uuid(snapshot, &file->contents.devices[i]);
        if (!value_known(row.gpu) && device_count == 1 && gpu_count == 1)
            row.gpu = listed->gpu;
        ARRAY_ADD(snapshot->traces, row);
    }
    if (pass->with_kernels || file->has_ended)
        add_kernels(pass, row.trace_id);
}

static void count_folder(DIR *listing, const char *unused, void *context)
{
    (void)unused;
    Pass *pass = context;
    TraceNames names = {0};
    trace_names_list(&names, listing, MOST_PROCESSES);
    pass->process_count = MIN(pass->process_count + names.count, MOST_PROCESSES);
    ARRAY_FREE(names);
}

static void add_folder(DIR *listing, const char *unused, void *context)
{
    (void)unused;
    Pass *pass = context;
    TraceReader *reader = pass->reader;
    TracedFile *file = &reader->file;
    TraceNames names = {0};
    trace_names_list(&names, listing, MOST_PROCESSES);
    pass->process_count = MAX(pass->process_count, names.count);
    Key previous = {0};
    ARRAY_EACH (name, names) {
        if (pass->snapshot->traces.count >= MOST_TRACE_ROWS)
            break;
        traced_process_read(file, listing, name->text, pass->snapshot);
        const TraceHeader *header = &file->contents.header;
        Key process = {{(uint64_t)header->pid, header->pid_namespace, header->start_ticks}};
        if (header->start_ticks && key_equal(process, previous)) /* it has called exec since */
            traced_process_end(file);
        previous = process;
        if (!reader->first_fault.kind && !file->was_cut_short)
            reader->first_fault = file->fault;
        if (!file->has_ended || pass->is_own)
            add_process(pass, name->text);
        if (file->has_ended && pass->is_own)
            traced_process_remove_file(listing, name->text);
    }
    ARRAY_FREE(names);
}

void trace_reader_add_running(TraceReader *reader, Snapshot *snapshot)
{
    Pass pass = {reader, snapshot, .with_kernels = snapshot->groups & GROUP_KERNELS};
    if (pass.with_kernels)
        trace_folders_visit(count_folder, &pass);
    trace_folders_visit(add_folder, &pass);
}

void trace_reader_add_own(TraceReader *reader, const TraceFolder *folder, bool with_kernels,
                          Snapshot *snapshot)
{
    add_folder(folder->listing, NULL, &(Pass){reader, snapshot, true, with_kernels});
}

void trace_reader_free(TraceReader *reader)
{
    if (reader->demangler)
        demangler_free(reader->demangler);
    buffer_free(&reader->file.contents.bytes);
    users_free(&reader->users);
    *reader = (TraceReader){0};
}
