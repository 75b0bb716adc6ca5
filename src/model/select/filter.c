#include "model/select/filter.h"

#include "model/jobs/job_name.h"
#include "model/jobs/jobs.h"
#include "model/snapshot/lookup.h"
#include <strings.h>

#define SEPARATORS ", "

static bool narrows_gpus(const Filter *filter)
{
    return filter->gpus || visibility_is_set(&filter->visible) || filter->vendors;
}

bool filter_narrows_processes(const Filter *filter)
{
    return filter->users || filter->pids || filter->jobs || filter->own_tree;
}

void filter_add_needs(const Filter *filter, Demand *demand)
{
    demand->rows |= filter->pids || filter->own_tree ? ROWS_ANCESTORS : 0;
    demand->groups |= filter->jobs ? GROUP_JOBS : 0;
}

/* People leave off some or all of the domain's zeros. */
static bool is_bus_id(Span entry, const Gpu *gpu)
{
    Span full = span_of(value_text_or(gpu->pci_bus_id, ""));
    return memchr(entry.start, ':', entry.length) && entry.length <= full.length &&
           strncasecmp(full.start + full.length - entry.length, entry.start, entry.length) == 0;
}

static bool add_named(const Snapshot *snapshot, Span entry, Devices *devices)
{
    size_t before = devices->count;
    int first = 0;
    int last = -1;
    bool is_range = parse_range(entry, &first, &last);
    ARRAY_EACH (gpu, snapshot->gpus) {
        int index = value_int(gpu->index);
        if (is_range ? index >= first && index <= last : is_bus_id(entry, gpu))
            ARRAY_ADD(*devices, (Device){gpu, NULL});
    }
    Device named = device_by_uuid(snapshot, entry);
    if (named.gpu)
        ARRAY_ADD(*devices, named);
    return devices->count > before;
}

/* The ways to choose GPUs; a device must pass all. */
typedef struct {
    Devices named, visible, of_vendors;
} Choice;

/* Returns the first entry of the GPU list that names nothing, or an empty span. */
static Span choose(const Filter *filter, const Snapshot *snapshot, Choice *choice)
{
    Span unmatched = {0};
    const char *cursor = filter->gpus;
    for (Span entry; cursor && text_next_token(&cursor, SEPARATORS, &entry);)
        if (!add_named(snapshot, entry, &choice->named) && !unmatched.length)
            unmatched = entry;
    if (visibility_is_set(&filter->visible))
        visible_resolve(snapshot, &filter->visible, &choice->visible);
    ARRAY_EACH (gpu, snapshot->gpus)
        if (vendors_include(filter->vendors, gpu_vendor(gpu)))
            ARRAY_ADD(choice->of_vendors, (Device){gpu, NULL});
    return unmatched;
}

static void choice_free(Choice *choice)
{
    ARRAY_FREE(choice->named);
    ARRAY_FREE(choice->visible);
    ARRAY_FREE(choice->of_vendors);
}

static bool devices_cover(const Devices *devices, Value gpu, Value mig_uuid)
{
    ARRAY_EACH (device, *devices)
        if (value_same_number(device->gpu->index, gpu) &&
            (!device->mig || !value_known(mig_uuid) ||
             value_same_text(device->mig->uuid, mig_uuid)))
            return true;
    return false;
}

static bool is_chosen(const Filter *filter, const Choice *choice, Value gpu, Value mig_uuid)
{
    return (!filter->gpus || devices_cover(&choice->named, gpu, mig_uuid)) &&
           (!visibility_is_set(&filter->visible) ||
            devices_cover(&choice->visible, gpu, mig_uuid)) &&
           (!filter->vendors || devices_cover(&choice->of_vendors, gpu, mig_uuid));
}

static bool explain_empty_choice(const Filter *filter, Error *error)
{
    Buffer settings = {0};
    visibility_describe(&settings, &filter->visible);
    error_set(error, ERROR_NO_GPU, "%s leaves no GPU",
              settings.length ? settings.data : "--vendor");
    buffer_free(&settings);
    return false;
}

bool filter_check(const Filter *filter, const Snapshot *snapshot, Error *error)
{
    if (!narrows_gpus(filter) || !snapshot->gpus.count)
        return true;
    Choice choice = {0};
    Span unmatched = choose(filter, snapshot, &choice);
    bool any_chosen = false;
    bool all_identified = true;
    ARRAY_EACH (gpu, snapshot->gpus) {
        any_chosen |= is_chosen(filter, &choice, gpu->index, (Value){0});
        all_identified &= value_known(gpu->uuid) || value_int(gpu->state) == GPU_DENIED;
    }
    choice_free(&choice);

    if (unmatched.length)
        return error_set(error, all_identified ? ERROR_USAGE : ERROR_NO_GPU,
                         "no GPU matches '%.*s'%s; give an index from 0 to %zu, a UUID or a bus id",
                         (int)unmatched.length, unmatched.start,
                         all_identified ? "" : " among those that answer",
                         snapshot->gpus.count - 1);
    return any_chosen || explain_empty_choice(filter, error);
}

static bool is_any_user(const Process *process, const char *list)
{
    int uid;
    for (Span entry; list && text_next_token(&list, SEPARATORS, &entry);)
        if (span_is(entry, value_text_or(process->user, "")) ||
            (parse_index(entry, &uid) && value_or_nan(process->uid) == uid))
            return true;
    return !list;
}

static bool is_in_any_job(const Process *process, const char *list)
{
    for (Span name; list && job_names_next(&list, &name);)
        if (job_name_matches(name, process))
            return true;
    return !list;
}

/* What it takes to judge the processes of one snapshot. */
typedef struct {
    Lookup lookup;
    Index pids, monitor; /* the heads of the filter's trees, and of warptop's own */
} Families;

static bool keeps_process(const Filter *filter, const Choice *choice, Families *families,
                          const Process *process)
{
    Lookup *lookup = &families->lookup;

    /* A relative that is on no GPU goes where its nearest ancestor on one goes. */
    const Process *placed = process;
    for (size_t steps = 0;
         placed && !value_known(placed->gpu) && steps < lookup->snapshot->processes.count; steps++)
        placed = lookup_parent(lookup, placed);
    if (narrows_gpus(filter) &&
        !(placed && is_chosen(filter, choice, placed->gpu, placed->mig_uuid)))
        return false;
    return (!filter->own_tree || lookup_descends_from(lookup, process, &families->monitor)) &&
           (!filter->pids || lookup_descends_from(lookup, process, &families->pids)) &&
           is_any_user(process, filter->users) && is_in_any_job(process, filter->jobs);
}

/* A stack may be of a process that is on no GPU yet, and so is in no table. */
static bool keeps_stack(Lookup *all, Lookup *kept, const Stack *stack)
{
    const Process *owner = lookup_process(all, stack->host, stack->owner_pid);
    return !owner || !process_uses_gpu(owner) ||
           lookup_process(kept, stack->host, stack->owner_pid);
}

static bool has_any_pid(const char *list, const Index *pids)
{
    int pid;
    for (Span entry; text_next_token(&list, ",", &entry);)
        if (parse_index(entry, &pid) && index_has(pids, KEY(pid)))
            return true;
    return false;
}

/* A traced process need not be in any table, as where the driver's pids are not ours. */
static bool keeps_trace(const Filter *filter, const Choice *choice, Families *families,
                        Lookup *kept, const Trace *trace)
{
    if (filter->own_tree) /* a run reads no others */
        return true;
    if (narrows_gpus(filter) && !is_chosen(filter, choice, trace->gpu, (Value){0}))
        return false;
    const Process *listed = lookup_process(&families->lookup, trace->host, trace->pid);
    if (listed && process_uses_gpu(listed))
        return lookup_process(kept, trace->host, trace->pid);
    return !filter->jobs &&
           is_any_user(&(Process){.user = trace->user, .uid = trace->uid}, filter->users) &&
           (!filter->pids || has_any_pid(value_text_or(trace->lineage, ""), &families->pids));
}

static void filter_kernels(Snapshot *snapshot)
{
    Index traces = {0};
    INDEX_ARRAY(&traces, trace, snapshot->traces, KEY(key_value(trace->trace_id)));
    ARRAY_KEEP(kernel, snapshot->kernels, index_has(&traces, KEY(key_value(kernel->trace_id))));
    index_free(&traces);
}

/* A tree of processes keeps the allocations of the jobs that it is in. */
static void filter_allocations(const Filter *filter, const Choice *choice, Snapshot *snapshot)
{
    Index jobs = {0};
    if (snapshot->allocations.count)
        INDEX_ARRAY(&jobs, process, snapshot->processes, KEY(key_value(process->job_id)));
    ARRAY_EACH (allocation, snapshot->allocations) {
        Process job = allocation_as_process(allocation);
        bool has_process = index_has(&jobs, KEY(key_value(job.job_id)));
        bool is_kept = filter->pids || filter->own_tree
                           ? has_process
                           : has_process || is_in_any_job(&job, filter->jobs);
        if (!is_kept || !is_any_user(&job, filter->users) ||
            !is_chosen(filter, choice, allocation->gpu, allocation->mig_uuid))
            allocation->job_id = (Value){0};
    }
    ARRAY_KEEP(allocation, snapshot->allocations, value_known(allocation->job_id));
    index_free(&jobs);
}

static void filter_processes(const Filter *filter, const Choice *choice, Snapshot *snapshot)
{
    int top = filter->own_tree ? value_int(snapshot->host.monitor_pid)
                               : 0; /* no ancestor is kept from here up */
    Families families = {.lookup = {snapshot}};
    if (filter->own_tree)
        index_add(&families.monitor, KEY(top), 0);
    if (filter->pids)
        INDEX_ARRAY(&families.pids, pid, *filter->pids, KEY(*pid));

    /* Every verdict comes first, because a process that goes may be the ancestor of one that stays.
     */
    Snapshot kept = {0};
    ARRAY_EACH (process, snapshot->processes)
        if (keeps_process(filter, choice, &families, process))
            ARRAY_ADD(kept.processes, *process);

    Lookup among_kept = {&kept};
    ARRAY_EACH (process, kept.processes) {
        const Process *parent = snapshot->rows & ROWS_ANCESTORS ? process : NULL;
        while (parent && value_int(parent->ppid) != top && !lookup_parent(&among_kept, parent)) {
            parent = lookup_parent(&families.lookup, parent);
            if (parent && !ARRAY_ADD(kept.ancestors, process_off_gpu(parent)))
                break;
        }
    }
    ARRAY_KEEP(absent, snapshot->absent_ranks,
               lookup_process(&among_kept, absent->host, absent->peer_pid));
    ARRAY_KEEP(stack, snapshot->stacks, keeps_stack(&families.lookup, &among_kept, stack));
    ARRAY_KEEP(trace, snapshot->traces, keeps_trace(filter, choice, &families, &among_kept, trace));
    filter_kernels(snapshot);
    SWAP(snapshot->processes, kept.processes);
    SWAP(snapshot->ancestors, kept.ancestors);
    snapshot_free(&kept);
    lookup_free(&among_kept);
    lookup_free(&families.lookup);
    index_free(&families.pids);
    index_free(&families.monitor);
}

/* Findings about a process or a job stay with the processes that are left. */
static void filter_findings(const Filter *filter, const Choice *choice, Snapshot *snapshot)
{
    ARRAY_KEEP(finding, snapshot->findings,
               !value_known(finding->gpu) || is_chosen(filter, choice, finding->gpu, (Value){0}));
    if (!filter_narrows_processes(filter) || !snapshot->findings.count)
        return;
    Index pids = {0};
    Index jobs = {0};
    INDEX_ARRAY(&pids, process, snapshot->processes, pid_key(process->host, process->pid));
    INDEX_ARRAY(&jobs, process, snapshot->processes, KEY(key_value(process->job_id)));
    ARRAY_EACH (allocation, snapshot->allocations)
        index_add(&jobs, KEY(key_value(allocation->job_id)), 0);
    ARRAY_KEEP(finding, snapshot->findings,
               index_has(&pids, finding_pid_key(snapshot, finding)) ||
                   (value_known(finding->job_id) ? index_has(&jobs, KEY(key_value(finding->job_id)))
                                                 : !value_known(finding->pid)));
    index_free(&pids);
    index_free(&jobs);
}

void filter_apply(const Filter *filter, Snapshot *snapshot)
{
    ARRAY_KEEP(finding, snapshot->findings,
               !kinds_include(filter->ignored, value_int(finding->kind)));
    if (!narrows_gpus(filter) && !filter_narrows_processes(filter))
        return;
    Choice choice = {0};
    choose(filter, snapshot, &choice);
    filter_processes(filter, &choice, snapshot);
    filter_allocations(filter, &choice, snapshot);
    jobs_derive(snapshot);
    filter_findings(filter, &choice, snapshot);

    /* The choice points into these two arrays, so they are marked first and compacted last. */
    ARRAY_EACH (mig, snapshot->migs)
        if (!is_chosen(filter, &choice, mig->gpu, mig->uuid))
            mig->processes_state = (Value){0};
    ARRAY_EACH (gpu, snapshot->gpus)
        if (!is_chosen(filter, &choice, gpu->index, (Value){0}))
            gpu->state = (Value){0};
    choice_free(&choice);
    ARRAY_KEEP(mig, snapshot->migs, value_known(mig->processes_state));
    ARRAY_KEEP(gpu, snapshot->gpus, value_known(gpu->state));
}
