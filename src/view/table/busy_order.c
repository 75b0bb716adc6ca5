#include "view/table/busy_order.h"

#include "model/commands/roles.h"

#define SMOOTHING_SECONDS 10.0
#define CLEARLY_MORE 1.3

/* In the unit of SM%. Among idle processes, programs go before desktops, and then memory counts. */
#define CLEAR_MARGIN 3.0
#define COMPUTE_LOAD 8.0
#define FULL_MEMORY_LOAD 4.0

static JobKey key_of(const Process *process)
{
    if (value_known(process->job_id))
        return process_job_key(process);
    return (JobKey){0, (uint64_t)value_int(process->pid), key_value(process->host)};
}

static double or_zero(Value value)
{
    return value_known(value) ? value.number : 0;
}

static double load_of(const Process *process)
{
    double video = MAX(or_zero(process->encoder_percent), or_zero(process->decoder_percent));
    return MAX(or_zero(process->sm_percent), video);
}

/* It counts once for a job, so that many idle ranks do not add up to work. */
static double load_of_presence(const Snapshot *snapshot, const Process *lead)
{
    const Gpu *gpu = snapshot_gpu(snapshot, lead->gpu);
    Value held = value_percent(lead->gpu_memory_bytes, gpu ? gpu->memory_total_bytes : (Value){0});
    return COMPUTE_LOAD * process_is_job(lead) + FULL_MEMORY_LOAD * or_zero(held) / 100;
}

static void count_in(BusyOrder *order, const Process *process)
{
    JobKey key = key_of(process);
    size_t position = index_find(&order->index, KEY(key));
    if (position == INDEX_NONE && ARRAY_ADD(order->workloads, (Workload){key, NAN, NAN}))
        index_add(&order->index, KEY(key), position = order->workloads.count - 1);
    ARRAY_ADD(order->places, position);
    if (position == INDEX_NONE)
        return;

    Workload *workload = &order->workloads.items[position];
    if (isnan(workload->latest_load))
        *workload = (Workload){key, workload->load, 0, process, position};
    workload->latest_load += load_of(process);
    if (or_zero(process->gpu_memory_bytes) > or_zero(workload->lead->gpu_memory_bytes))
        workload->lead = process;
}

static int busiest_first(const void *first, const void *second)
{
    const Workload *a = first;
    const Workload *b = second;
    return a->load != b->load ? COMPARE(b->load, a->load) : COMPARE(a->number, b->number);
}

/* Those from the position `known` on were new, and have no place to keep. */
static bool passes(const Workload *workload, const Workload *other, size_t known)
{
    return workload->load >
           (workload->number >= known ? other->load : other->load * CLEARLY_MORE + CLEAR_MARGIN);
}

/* Returns whether any has moved. */
static bool rearrange(BusyOrder *order, size_t known)
{
    Workload *items = order->workloads.items;
    size_t count = order->workloads.count;
    bool has_moved = count > known;
    if (has_moved)
        array_sort(items + known, count - known, sizeof *items, busiest_first);
    ARRAY_KEEP(workload, order->workloads, !isnan(workload->latest_load));
    for (size_t i = 1; i < order->workloads.count; i++) {
        for (size_t at = i; at && passes(&items[at], &items[at - 1], known); at--) {
            SWAP(items[at], items[at - 1]);
            has_moved = true;
        }
    }
    return has_moved || order->workloads.count != count;
}

void busy_order_update(BusyOrder *order, const Snapshot *snapshot)
{
    size_t known = order->workloads.count;
    ARRAY_EACH (workload, order->workloads)
        workload->latest_load = NAN;
    order->places.count = 0;
    ARRAY_EACH (process, snapshot->processes)
        count_in(order, process);

    double weight = MIN(fabs(snapshot->uptime - order->uptime) / SMOOTHING_SECONDS, 1);
    order->uptime = snapshot->uptime;
    ARRAY_EACH (workload, order->workloads) {
        if (isnan(workload->latest_load))
            continue;
        workload->latest_load += load_of_presence(snapshot, workload->lead);
        workload->load = isnan(workload->load)
                             ? workload->latest_load
                             : workload->load + weight * (workload->latest_load - workload->load);
    }
    if (!rearrange(order, known))
        return;
    INDEX_ARRAY(&order->index, workload, order->workloads, KEY(workload->key));
    for (size_t i = 0; i < order->places.count; i++)
        order->places.items[i] =
            index_find(&order->index, KEY(key_of(&snapshot->processes.items[i])));
}

size_t busy_order_place(const BusyOrder *order, const Snapshot *snapshot, const Process *process)
{
    size_t position = (size_t)(process - snapshot->processes.items);
    return position < order->places.count ? order->places.items[position] : INDEX_NONE;
}

void busy_order_free(BusyOrder *order)
{
    ARRAY_FREE(order->workloads);
    ARRAY_FREE(order->places);
    index_free(&order->index);
}
