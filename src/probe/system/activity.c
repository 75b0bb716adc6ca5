#include "probe/system/activity.h"

#include "model/schema/metric.h"
#include "probe/system/thread_state.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define LOADER_NAME "pt_data_worker"

typedef struct {
    double count, busy;
    Value run_queue;
} Workers;

/* The kernel adds the counts of a child that has been waited for to its parent's, so sums over a
 * family include what came and went between two reads. */
typedef struct {
    double count, cpu_ticks;
    Value read, written;
    Workers loaders, forks;
} Sums;

/* Counters of a process's main thread. */
typedef struct {
    Value run_queue; /* hundredths of a second that it has waited for a CPU */
    Value slices;
} Scheduling;

static Scheduling read_scheduling(Procfs *procfs, int pid)
{
    const char *text = procfs_read_of(procfs, pid, "schedstat");
    double numbers[3]; /* nanoseconds of running and of waiting to, and slices */
    if (!text || procfs_scan_numbers(text, numbers, COUNT_OF(numbers)) < COUNT_OF(numbers))
        return (Scheduling){value_unknown(VALUE_UNSUPPORTED), value_unknown(VALUE_UNSUPPORTED)};
    return (Scheduling){value_number(numbers[1] / 1e7), value_number(numbers[2])};
}

static void add_io(Sums *sums, Procfs *procfs, int pid)
{
    const char *text = procfs_read_of(procfs, pid, "io");
    Value unknown = value_unknown(errno == EACCES ? VALUE_DENIED : VALUE_UNSUPPORTED);
    double read = procfs_labelled_number(text, "rchar:");
    double written = procfs_labelled_number(text, "wchar:");
    value_accumulate(&sums->read, isnan(read) ? unknown : value_number(read));
    value_accumulate(&sums->written, isnan(written) ? unknown : value_number(written));
}

/* A worker without work polls its queue, or waits for that queue's lock or pipe. */
static bool is_busy(Value state, Value waits_for, bool is_loader)
{
    int wait = value_int(waits_for);
    return value_int(state) == STATE_RUNNING || value_int(state) == STATE_BLOCKED ||
           wait == WAIT_TIMER || wait == WAIT_SOCKET || wait == WAIT_STORAGE ||
           (is_loader && (wait == WAIT_PIPE || wait == WAIT_CHILD));
}

static void add_child(Sums *sums, Procfs *procfs, const Family *family, int pid)
{
    ProcStat stat;
    if (!proc_stat_parse(procfs_read_of(procfs, pid, "stat"), &stat))
        return;
    sums->cpu_ticks += stat.cpu_ticks + stat.ended_children_ticks;
    add_io(sums, procfs, pid);
    if (stat.state == 'Z')
        return;
    sums->count++;

    bool is_loader = text_equal(stat.name, LOADER_NAME);
    if (!is_loader && !text_equal(stat.name, family->stat->name))
        return;
    Workers *workers = is_loader ? &sums->loaders : &sums->forks;
    Value state = thread_state_of(stat.state);
    workers->count++;
    workers->busy += is_busy(state, thread_wait(procfs, pid, pid, state), is_loader);
    value_accumulate(&workers->run_queue, read_scheduling(procfs, pid).run_queue);
}

static double count_listed(const char *ranges)
{
    double count = 0;
    for (Span range; text_next_token(&ranges, ",", &range);) {
        char *end;
        long first = strtol(range.start, &end, 10);
        count += *end == '-' ? (double)strtol(end + 1, NULL, 10) - (double)first + 1 : 1;
    }
    return count;
}

/* The C library reads a file each time that it is asked. */
static double count_online(void)
{
    static long count;
    if (!count)
        count = sysconf(_SC_NPROCESSORS_ONLN);
    return (double)count;
}

static void read_binding(TaskActivity *activity, Procfs *procfs, int pid)
{
    const char *status = procfs_read_of(procfs, pid, "status");
    const char *label = status ? text_after(status, "\nCpus_allowed_list:") : NULL;
    char list[1024] = "";
    Span ranges;
    if (label && text_next_token(&label, " \t\n", &ranges))
        text_copy_span(list, sizeof list, ranges);

    double allowed = count_listed(list);
    double online = count_online();
    text_copy(activity->bound_cpus, sizeof activity->bound_cpus, allowed < online ? list : "");
    activity->readings.allowed_cpu_count =
        allowed > 0 ? value_number(MIN(allowed, online)) : value_unknown(VALUE_UNSUPPORTED);
}

/* The kernel counts a wait when it ends, so one interval can be given more than its length. */
static Value share_of_time(Value rate, double threads)
{
    return value_known(rate) ? value_number(MIN(rate.number / threads, 100)) : rate;
}

void activity_read(TaskActivity *activity, Procfs *procfs, const Family *family, double now)
{
    Sums sums = {.cpu_ticks = family->stat->ended_children_ticks};
    add_io(&sums, procfs, family->pid);
    for (size_t i = 0; i < family->descendant_count; i++)
        add_child(&sums, procfs, family, family->descendants[i]);

    Process *own = &activity->readings;
    own->waits_for =
        thread_wait(procfs, family->pid, family->pid, thread_state_of(family->stat->state));
    Scheduling scheduling = read_scheduling(procfs, family->pid);
    own->wakeups_per_second = rate_update(&activity->slices, scheduling.slices, now);
    own->cpu_wait_percent =
        share_of_time(rate_update(&activity->run_queue, scheduling.run_queue, now), 1);
    own->io_read_bytes_per_second = rate_update(&activity->read, sums.read, now);
    own->io_write_bytes_per_second = rate_update(&activity->written, sums.written, now);

    double seconds = sums.cpu_ticks / (double)sysconf(_SC_CLK_TCK);
    own->child_count = value_number(sums.count);
    own->children_cpu_seconds = value_number(seconds);
    own->children_cpu_percent =
        rate_update(&activity->children_cpu, value_number(100 * seconds), now);

    const Workers *workers = sums.loaders.count > 0 ? &sums.loaders : &sums.forks;
    own->loader_count = value_number(sums.loaders.count);
    own->worker_count = value_number(workers->count);
    own->workers_busy_percent =
        workers->count > 0 ? value_number(100 * workers->busy / workers->count) : (Value){0};
    own->workers_cpu_wait_percent = share_of_time(
        rate_update(&activity->workers_run_queue, workers->run_queue, now), workers->count);

    read_binding(activity, procfs, family->pid);
    cpu_quota_read(&activity->quota, procfs, family->pid, now);
    own->cpu_quota = activity->quota.cpus;
    own->cpu_throttled_percent = activity->quota.throttled_percent;
    activity->read_at = now;
    activity->read_count++;
}

void activity_describe(const TaskActivity *activity, const ProcStat *stat, Process *process)
{
    METRIC_EACH (metric, &process_scope)
        if (metric->group == GROUP_ACTIVITY)
            metric_set(metric, process, metric_get(metric, &activity->readings));
    process->state = thread_state_of(stat->state);
    if (value_int(process->state) == STATE_RUNNING)
        process->waits_for = value_unknown(VALUE_NONE);
    process->bound_cpus = value_text_if_any(activity->bound_cpus, VALUE_NONE);
}

void activity_free(TaskActivity *activity)
{
    if (activity)
        cpu_quota_free(&activity->quota);
    free(activity);
}
