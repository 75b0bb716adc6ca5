#include "compat/poll.h"

#include "base/format.h"
#include "os/clock.h"

#define RATE_SPAN 0.15 /* seconds */

static bool may_name_serial(const char *list)
{
    const size_t least_digits = 6;
    for (Span entry; list && text_next_token(&list, ", ", &entry);)
        if (entry.length >= least_digits && span_has_only_digits(entry))
            return true;
    return false;
}

/* A Filter knows no serial numbers. */
static void replace_serials(Poll *poll)
{
    size_t length = 0;
    const char *list = poll->gpus;
    for (Span entry; text_next_token(&list, ", ", &entry);) {
        Formatted index = {""};
        ARRAY_EACH (gpu, poll->watch.snapshot.gpus)
            if (span_is(entry, value_text_or(gpu->serial, "")))
                index = format_fixed(gpu->index.number, 0);
        entry = *index.text ? span_of(index.text) : entry;
        text_format(poll->chosen + length, sizeof poll->chosen - length, "%s%.*s",
                    length ? "," : "", (int)entry.length, entry.start);
        length = strlen(poll->chosen);
    }
    poll->gpus = poll->chosen;
}

static bool open_source(Poll *poll, Error *error)
{
    bool names_instance = poll->gpus && strstr(poll->gpus, "MIG-");
    Demand demand = {
        .groups = poll->demand.groups | (may_name_serial(poll->gpus) ? GROUP_BOARD : 0),
        .gpus_only = poll->demand.gpus_only && !names_instance,
        .wakes = true,
        .vendors = VENDORS_NVIDIA,
        .interval = poll->interval > 0 ? poll->interval : 1,

        .eager = true,
        .thorough = true,
        .pcie_gpu = DEMAND_EVERY_GPU,
    };
    source_set_timeouts(&demand, poll->timeout, true);
    Watch *watch = &poll->watch;
    watch->source =
        poll->is_demo ? source_open_demo(demand, error) : source_open_local(demand, error);
    if (!watch->source || !watch_next(watch, error))
        return false;
    if (!watch->snapshot.gpus.count)
        return error_set(error, ERROR_NOT_ANSWERING, "%s",
                         value_text_or(watch->snapshot.host.error, "the driver is not answering"));

    source_set_timeouts(&demand, poll->timeout, false);
    source_set_demand(watch->source, demand);
    bool has_rates = poll->demand.groups & (GROUP_GPM | GROUP_NVLINK | GROUP_SLOWDOWNS);
    if (!poll->needs_rates && (!has_rates || poll->shows_no_rates))
        return true;
    source_schedule(watch->source, clock_monotonic() + RATE_SPAN);
    return watch_next(watch, error);
}

static bool is_named(Gpu *gpu, const Snapshot *snapshot, Span entry)
{
    char name[128];
    text_copy_span(name, sizeof name, entry);
    Snapshot alone = {.gpus = {gpu, 1, 1}, .migs = snapshot->migs};
    Error unused;
    return filter_check(&(Filter){.gpus = name}, &alone, &unused);
}

static void put_in_order(Snapshot *snapshot, const char *list)
{
    size_t placed = 0;
    for (Span entry; text_next_token(&list, ", ", &entry);)
        for (size_t i = placed; i < snapshot->gpus.count; i++)
            if (is_named(&snapshot->gpus.items[i], snapshot, entry)) {
                for (size_t at = i; at > placed; at--) /* the others keep their order */
                    SWAP(snapshot->gpus.items[at], snapshot->gpus.items[at - 1]);
                placed++;
            }
}

bool poll_next(Poll *poll, Error *error)
{
    bool is_first = !poll->watch.source;
    if (!(is_first ? open_source(poll, error) : watch_next(&poll->watch, error)))
        return false;

    /* A GPU that a cgroup forbids does not exist for those programs. */
    Snapshot *snapshot = &poll->watch.snapshot;
    ARRAY_KEEP(gpu, snapshot->gpus, value_int(gpu->state) != GPU_DENIED);
    poll->gpu_count = snapshot->gpus.count;

    if (is_first && may_name_serial(poll->gpus))
        replace_serials(poll);
    Filter filter = {.gpus = poll->gpus};
    if (is_first && !(poll->gpu_count && filter_check(&filter, snapshot, error))) {
        if (!poll->gpu_count)
            error_set(error, ERROR_NO_GPU, "access to every GPU is denied; see 'warptop doctor'");
        error->cause = CAUSE_NO_DEVICE;
        return false;
    }
    filter_apply(&filter, snapshot);
    if (poll->gpus)
        put_in_order(snapshot, poll->gpus);
    return true;
}
