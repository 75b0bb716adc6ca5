#include "model/select/filter.h"

#include "model/jobs/job_name.h"
#include "model/jobs/jobs.h"
#include "model/select/visible.h"

#include <strings.h>

#define SEPARATORS ", "

static bool narrows_gpus(const Filter *filter)
{
    return filter->gpus || filter->visible;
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

static bool parse_range(Span entry, int *first, int *last)
{
    const char *dash = memchr(entry.start, '-', entry.length);
    if (!dash)
        return parse_index(entry, first) && parse_index(entry, last);
    size_t before = (size_t)(dash - entry.start);
    return parse_index((Span){entry.start, before}, first) &&
           parse_index((Span){dash + 1, entry.length - before - 1}, last);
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

/* The two ways to choose GPUs; a device must pass both. */
typedef struct {
    Devices named, visible;
} Choice;

/* Returns the first entry of the GPU list that names nothing, or an empty span. */
static Span choose(const Filter *filter, const Snapshot *snapshot, Choice *choice)
{
    Span unmatched = {0};
    const char *cursor = filter->gpus;
    for (Span entry; cursor && text_next_token(&cursor, SEPARATORS, &entry);)
        if (!add_named(snapshot, entry, &choice->named) && !unmatched.length)
            unmatched = entry;
    if (filter->visible)
        visible_resolve(snapshot, filter->visible, &choice->visible);
    return unmatched;
}

static void choice_free(Choice *choice)
{
    ARRAY_FREE(choice->named);
    ARRAY_FREE(choice->visible);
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
           (!filter->visible || devices_cover(&choice->visible, gpu, mig_uuid));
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
    return any_chosen || error_set(error, ERROR_NO_GPU, "CUDA_VISIBLE_DEVICES='%s' leaves no GPU",
                                   filter->visible ? filter->visible : "");
}

typedef bool Matcher(const Snapshot *snapshot, const Process *process, Span entry);

static bool is_user(const Snapshot *snapshot, const Process *process, Span entry)
{
    (void)snapshot;
    int uid;
    return span_is(entry, value_text_or(process->user, "")) ||
           (parse_index(entry, &uid) && value_or_nan(process->uid) == uid);
}

static bool is_in_tree(const Snapshot *snapshot, const Process *process, Span entry)
{
    int pid;
    return parse_index(entry, &pid) && snapshot_descends_from(snapshot, process, pid);
}

static bool is_in_any_job(const Process *process, const char *list)
{
    for (Span name; list && job_names_next(&list, &name);)
        if (job_name_matches(name, process))
            return true;
    return !list;
}

static bool matches_any(const Snapshot *snapshot, const Process *process, const char *list,
                        Matcher *matches)
{
    if (!list)
        return true;
    for (Span entry; text_next_token(&list, SEPARATORS, &entry);)
        if (matches(snapshot, process, entry))
            return true;
    return false;
}

static bool keeps_process(const Filter *filter, const Choice *choice, const Snapshot *snapshot,
                          const Process *process)
{
    /* A relative that is on no GPU goes where its nearest ancestor on one goes. */
    const Process *placed = process;
    for (size_t steps = 0; placed && !value_known(placed->gpu) && steps < snapshot->processes.count;
         steps++)
        placed = snapshot_parent(snapshot, placed);
    if (narrows_gpus(filter) &&
        !(placed && is_chosen(filter, choice, placed->gpu, placed->mig_uuid)))
        return false;
    return (!filter->own_tree ||
            snapshot_descends_from(snapshot, process, value_int(snapshot->host.monitor_pid))) &&
           matches_any(snapshot, process, filter->users, is_user) &&
           matches_any(snapshot, process, filter->pids, is_in_tree) &&
           is_in_any_job(process, filter->jobs);
}

static void filter_processes(const Filter *filter, const Choice *choice, Snapshot *snapshot)
{
    /* Every verdict comes first, because a process that goes may be the ancestor of one that stays.
     */
    ProcessList kept = {0};
    ARRAY_EACH (process, snapshot->processes)
        if (keeps_process(filter, choice, snapshot, process))
            ARRAY_ADD(kept, *process);

    int top = filter->own_tree ? value_int(snapshot->host.monitor_pid)
                               : 0; /* of no interest from here up */
    ProcessList ancestors = {0};
    Snapshot narrowed = {.processes = kept};
    ARRAY_EACH (process, kept) {
        const Process *parent = snapshot->rows & ROWS_ANCESTORS ? process : NULL;
        while (parent && value_int(parent->ppid) != top && !snapshot_parent(&narrowed, parent) &&
               (parent = snapshot_parent(snapshot, parent)) &&
               ARRAY_ADD(ancestors, process_off_gpu(parent)))
            narrowed.ancestors = ancestors;
    }
    ARRAY_FREE(snapshot->processes);
    ARRAY_FREE(snapshot->ancestors);
    snapshot->processes = kept;
    snapshot->ancestors = ancestors;
}

static bool keeps_finding(const Filter *filter, const Choice *choice, const Snapshot *snapshot,
                          const Finding *finding)
{
    if (value_known(finding->gpu) && !is_chosen(filter, choice, finding->gpu, (Value){0}))
        return false;
    if (!filter_narrows_processes(filter) ||
        (!value_known(finding->pid) && !value_known(finding->job_id)))
        return true;
    ARRAY_EACH (process, snapshot->processes)
        if (process_has_pid(process, finding->host, finding->pid) ||
            value_same_text(process->job_id, finding->job_id))
            return true;
    return false;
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
    jobs_derive(snapshot);
    ARRAY_KEEP(finding, snapshot->findings, keeps_finding(filter, &choice, snapshot, finding));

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
