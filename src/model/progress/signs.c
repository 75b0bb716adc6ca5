#include "model/progress/signs.h"

#include "model/commands/roles.h"
#include "model/snapshot/lookup.h"

#define SMOOTHING_SECONDS 3.0
#define LONGEST_BURST 10.0 /* seconds */
#define ACTIVE_CPU_PERCENT 10
#define STAYING_PERCENT 80
#define TRACE_DELAY_SECONDS 2.0

/* In bytes a second. Logs and heartbeats go on below the first, even in a job that has hung. The
 * second lets the mean fall soon after a checkpoint. */
#define EARNEST_IO (64 * KIB)
#define IO_CEILING (8 * EARNEST_IO)

#define TRANSFER_WAKEUPS 15 /* a second; a loop that waits with a timeout has fewer */

#define FILLING_RATE (16 * MIB) /* a second */
#define FILLING_PERCENT 30

#define MESSAGING_PERCENT 10
#define LIKE_MEMORY 0.1 /* the share by which ranks with the same work differ at most */

void signs_index_build(SignsIndex *index, const Snapshot *snapshot)
{
    INDEX_ARRAY(&index->stacks, stack, snapshot->stacks, pid_key(stack->host, stack->pid));
    trace_index_build(&index->traces, snapshot);
}

void signs_index_free(SignsIndex *index)
{
    index_free(&index->stacks);
    trace_index_free(&index->traces);
}

Levels levels_unknown(void)
{
    return (Levels){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN,           NAN,
                    NAN, NAN, NAN, NAN, NAN, NAN, NAN, .activity = -1};
}

/* A stale reading leaves the mean as it is. */
static void smooth(double *mean, Value fresh, double elapsed)
{
    if (value_known(fresh) && !isnan(*mean))
        *mean += (fresh.number - *mean) * elapsed / (elapsed + SMOOTHING_SECONDS);
    else if (fresh.status != VALUE_STALE)
        *mean = value_or_nan(fresh);
}

/* A loop moves between its lines, so those of one function count as one place. */
static uint64_t coarse_place(const Stack *stack)
{
    Stack coarse = *stack;
    coarse.line = value_known(stack->call) ? stack->line : (Value){0};
    return stack_place(&coarse);
}

static double share_at(const Stack *rows, size_t count, uint64_t place)
{
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += coarse_place(&rows[i]) == place ? value_or_nan(rows[i].share_percent) : 0;
    return share;
}

static Value share_doing(const Stack *rows, size_t count, Activity activity)
{
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share +=
            value_int(rows[i].activity) == (int)activity ? value_or_nan(rows[i].share_percent) : 0;
    return value_number(share);
}

/* The rows are of one process, the most frequent first. */
static void observe_stacks(Levels *levels, const Stack *rows, size_t count, double elapsed)
{
    if (!value_known(rows->activity)) {
        levels->loading = levels->messaging = levels->staying = NAN;
        return;
    }
    Value loading = share_doing(rows, count, ACTIVITY_LOADING);
    value_accumulate(&loading, share_doing(rows, count, ACTIVITY_QUEUE));
    smooth(&levels->loading, loading, elapsed);
    smooth(&levels->messaging, share_doing(rows, count, ACTIVITY_MESSAGE), elapsed);

    /* A new place has yet to show that the process stays there. */
    double at_usual = share_at(rows, count, levels->usual_place);
    if (at_usual == 0 && !(levels->staying >= STAYING_PERCENT / 2.0)) {
        levels->usual_place = coarse_place(rows);
        levels->activity = value_int(rows->activity);
        levels->is_in_library = value_known(rows->call);
        at_usual = share_at(rows, count, levels->usual_place);
    }
    smooth(&levels->staying, value_number(at_usual), elapsed);
}

/* The counters miss sockets, but a thread that one keeps waking is in a transfer. */
static Value io_of(const Process *process)
{
    int wait = value_int(process->waits_for);
    if ((wait == WAIT_SOCKET || wait == WAIT_POLL || wait == WAIT_OTHER) &&
        value_or_nan(process->wakeups_per_second) >= TRANSFER_WAKEUPS)
        return value_number(IO_CEILING);
    Value io = process->io_read_bytes_per_second;
    value_accumulate(&io, process->io_write_bytes_per_second);
    return value_known(io) ? value_number(MIN(io.number, IO_CEILING)) : io;
}

/* Activity is not read while a GPU is in full use, so the means must outlast a burst of work. */
static void observe_activity(Levels *levels, const Process *process, double elapsed)
{
    bool is_read = process->children_cpu_percent.status != VALUE_NONE;
    levels->unread_seconds = is_read ? 0 : levels->unread_seconds + elapsed;
    if (!is_read && levels->unread_seconds < LONGEST_BURST)
        return;
    smooth(&levels->cpu_wait, process->cpu_wait_percent, elapsed);
    smooth(&levels->throttled, process->cpu_throttled_percent, elapsed);
    smooth(&levels->children_cpu, process->children_cpu_percent, elapsed);
    smooth(&levels->workers_busy, process->workers_busy_percent, elapsed);
    smooth(&levels->workers_wait, process->workers_cpu_wait_percent, elapsed);
    smooth(&levels->io, io_of(process), elapsed);
}

static void observe_memory(Levels *levels, const Gpu *gpu, const JobMember *member, double elapsed)
{
    double bytes = value_or_nan(member->gpu_memory_bytes);
    double taken = bytes - levels->memory_bytes;
    bool fills = taken > FILLING_RATE * elapsed && gpu_at_most_copies(gpu, member->sm_percent);
    if (!isnan(taken))
        smooth(&levels->filling, value_number(100 * fills), elapsed);
    levels->memory_bytes = bytes;
}

/* Copies keep a trace fresh too, so it takes a rise in the count of kernels. */
static void observe_trace(Levels *levels, const TraceIndex *traces, const Process *process,
                          double elapsed)
{
    Value count = {0};
    EACH_TRACE_OF (trace, traces, process)
        if (!value_known(trace->fault) && value_or_nan(trace->held_seconds) <= TRACE_DELAY_SECONDS)
            value_accumulate(&count, trace->launch_count);
    bool has_risen = value_or_nan(count) > levels->kernel_count;
    levels->kernel_age = has_risen ? 0 : levels->kernel_age + elapsed;
    levels->kernel_count = value_or_nan(count);
}

RankSigns signs_observe(Levels *levels, const Snapshot *snapshot, const SignsIndex *index,
                        const JobMember *member, double elapsed)
{
    const Process *process = member->lead;
    const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
    double busy = gpu_busy_percent(gpu, member->sm_percent);
    smooth(&levels->sm, gpu_sm_share(gpu, member->sm_percent), elapsed);
    smooth(&levels->gpu_busy, value_unless_nan(busy, VALUE_STALE), elapsed);
    smooth(&levels->cpu, process->cpu_percent, elapsed);
    observe_activity(levels, process, elapsed);
    observe_memory(levels, gpu, member, elapsed);
    observe_trace(levels, &index->traces, process, elapsed);

    const StackList *all = &snapshot->stacks;
    Key key = pid_key(process->host, process->pid);
    size_t first = index_find(&index->stacks, key);
    size_t end = first;
    while (end < all->count && key_equal(pid_key(all->items[end].host, all->items[end].pid), key))
        end++;
    if (end > first)
        observe_stacks(levels, all->items + first, end - first, elapsed);
    else if (!(snapshot->groups & GROUP_STACKS))
        levels->loading = levels->messaging = levels->staying = NAN;

    /* A spin is one kernel that does not end. Light ones that do look the same to the driver. */
    GpuWork work = gpu_work_of(gpu, member->sm_percent);
    bool ends_kernels = levels->kernel_age <= TRACE_DELAY_SECONDS && work != GPU_IDLE &&
                        (work == GPU_SPINNING || gpu_could_spin(gpu, process->sm_percent));
    return (RankSigns){process,
                       gpu,
                       ends_kernels ? GPU_WORKING : work,
                       value_or_nan(member->gpu_memory_bytes),
                       *levels,
                       ends_kernels};
}

bool rank_could_spin(const RankSigns *rank)
{
    return !rank->ends_kernels && gpu_could_spin(rank->gpu, rank->process->sm_percent);
}

bool rank_has_stacks(const RankSigns *rank)
{
    return !isnan(rank->recent.staying);
}

bool rank_stays(const RankSigns *rank)
{
    return rank->recent.staying >= STAYING_PERCENT;
}

Activity rank_activity(const RankSigns *rank)
{
    return rank_stays(rank) ? (Activity)rank->recent.activity : ACTIVITY_OTHER;
}

bool rank_awaits_peers(const RankSigns *rank)
{
    return rank_activity(rank) == ACTIVITY_COLLECTIVE || rank_activity(rank) == ACTIVITY_MESSAGE;
}

bool rank_loads_model(const RankSigns *rank)
{
    return rank->recent.filling >= FILLING_PERCENT;
}

/* Work within a phase moves about, so where it usually is will do. */
bool rank_is_in_phase(const RankSigns *rank)
{
    int activity = rank_has_stacks(rank) ? rank->recent.activity : -1;
    return activity == ACTIVITY_CHECKPOINT || activity == ACTIVITY_VALIDATION ||
           activity == ACTIVITY_COMPILING || activity == ACTIVITY_STARTING ||
           rank_loads_model(rank);
}

bool rank_uses_cpu(const RankSigns *rank)
{
    return rank->recent.cpu >= ACTIVE_CPU_PERCENT ||
           rank->recent.cpu_wait >= 3 * ACTIVE_CPU_PERCENT;
}

bool rank_shows_progress(const RankSigns *rank)
{
    return rank->recent.children_cpu >= ACTIVE_CPU_PERCENT || rank->recent.io >= EARNEST_IO;
}

Key launch_key(const Launch *launch)
{
    const Process *first = launch->ranks->process;
    return process_is_in_launch(first) ? KEY(process_launch_key(first)) : KEY(process_key(first));
}

bool launch_has_process(const Launch *launch, Value host, Value pid)
{
    EACH_RANK (rank, launch)
        if (key_equal(pid_key(host, pid), pid_key(rank->process->host, rank->process->pid)))
            return true;
    return false;
}

bool launch_is_mpi(const Launch *launch)
{
    const Process *process = launch->ranks->process;
    return process_is_one_of_many(process) &&
           text_position("openmpi mpich mvapich pals pmix mpi", " ",
                         value_text_or(process->launcher, "?")) >= 0;
}

static bool most_hold_like_memory(const Launch *launch)
{
    ARRAY(double) held = {0};
    EACH_RANK (rank, launch)
        if (!isnan(rank->memory_bytes))
            ARRAY_ADD(held, rank->memory_bytes);
    ARRAY_SORT(held, array_compare_doubles);
    size_t alike = 0;
    ARRAY_EACH (bytes, held)
        alike += fabs(*bytes - held.items[held.count / 2]) <= LIKE_MEMORY * *bytes;
    bool is_so = held.count < 3 || 2 * alike > held.count;
    ARRAY_FREE(held);
    return is_so;
}

bool launch_is_pipeline(const Launch *launch)
{
    if (!process_is_one_of_many(launch->ranks->process))
        return false;
    EACH_RANK (rank, launch)
        if (rank->recent.messaging >= MESSAGING_PERCENT && !launch_is_mpi(launch))
            return true;
    return process_names_pipeline(launch->ranks->process) || !most_hold_like_memory(launch);
}

bool launch_is_partial(const Launch *launch)
{
    return value_or_nan(launch->ranks->process->world_size) > (double)launch->count;
}

size_t launch_count_suspects(const Launch *launch)
{
    size_t count = 0;
    EACH_RANK (rank, launch)
        count += rank->is_suspect;
    return count;
}

void launch_clear_suspects(Launch *launch)
{
    EACH_RANK (rank, launch)
        rank->is_suspect = false;
}
