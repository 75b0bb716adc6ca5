#include "probe/system/tasks.h"

#include "base/format.h"
#include "model/snapshot/snapshot.h"
#include "os/clock.h"

#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SPARE_DESCRIPTORS = 256
}; /* for the driver, which opens several per GPU */

void tasks_init(Tasks *tasks, Procfs *procfs, Users *users)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    *tasks = (Tasks){
        .procfs = procfs,
        .users = users,
        .boot_time = procfs_labelled_number(procfs_read(procfs, "stat"), "btime"),
        .ticks_per_second = (double)sysconf(_SC_CLK_TCK),
        .page_bytes = (double)sysconf(_SC_PAGESIZE),
        .most_open_files =
            files.rlim_cur > SPARE_DESCRIPTORS ? files.rlim_cur - SPARE_DESCRIPTORS : 0,
    };

    /* The kernel's own clock beats /proc/uptime, which LXC shifts without shifting start times. */
    if (!procfs->is_kernels) {
        const char *uptime = procfs_read(procfs, "uptime");
        tasks->boot_clock_offset = uptime ? strtod(uptime, NULL) - clock_since_boot() : NAN;
    }
}

static void empty_task(Task *task)
{
    if (task->stat_fd >= 0)
        close(task->stat_fd);
    buffer_free(&task->command);
    buffer_free(&task->arguments);
    job_evidence_free(&task->evidence);
    free(task->led);
    activity_free(task->activity);
    *task = (Task){.pid = task->pid, .round = task->round, .stat_fd = -1};
}

void tasks_end_round(Tasks *tasks)
{
    ARRAY_EACH (slot, tasks->by_pid) {
        Task *task = *slot;
        if (task->round != tasks->round || !task->alive) {
            empty_task(task);
            free(task);
            *slot = NULL;
        }
    }
    ARRAY_KEEP(slot, tasks->by_pid, *slot);
}

void tasks_begin_round(Tasks *tasks, const Demand *demand)
{
    tasks->demand = demand;
    tasks->round++;
    tasks->now = clock_monotonic();
    tasks->since_boot = clock_since_boot() + tasks->boot_clock_offset;
}

static Task *find_or_add(Tasks *tasks, int pid)
{
    size_t low = 0;
    for (size_t high = tasks->by_pid.count; low < high;) {
        size_t middle = (low + high) / 2;
        Task *task = tasks->by_pid.items[middle];
        if (task->pid == pid)
            return task;
        if (task->pid < pid)
            low = middle + 1;
        else
            high = middle;
    }

    Task *task = malloc(sizeof *task);
    if (!task || !ARRAY_PUSH(tasks->by_pid)) {
        free(task);
        return NULL;
    }
    Task **slot = &tasks->by_pid.items[low];
    memmove(slot + 1, slot, (tasks->by_pid.count - 1 - low) * sizeof(Task *));
    *task = (Task){.pid = pid, .stat_fd = -1};
    return *slot = task;
}

/* Finds the user, and the process whose thread it is. `status` has both but is the costliest file
 * there, so it is spared where `stat` and the folder's owner say the same. */
static bool read_owners(Tasks *tasks, Task *task)
{
    struct stat folder;
    task->owner_pid = task->pid;
    if (task->stat.is_surely_process && tasks->procfs->is_kernels &&
        fstatat(tasks->procfs->root, format_fixed(task->pid, 0).text, &folder, 0) == 0) {
        task->uid = value_number(folder.st_uid);
        return true;
    }

    const char *status = procfs_read_of(tasks->procfs, task->pid, "status");
    double tgid = procfs_labelled_number(status, "Tgid:");
    if (tgid > 0 && tgid <= INT_MAX)
        task->owner_pid = (int)tgid;

    const char *uid_line = status ? text_after(status, "\nUid:") : NULL;
    double uids[2]; /* real and effective */
    bool has_uid = uid_line && procfs_scan_numbers(uid_line, uids, 2) == 2 && uids[1] >= 0 &&
                   uids[1] <= UINT32_MAX;
    task->uid = has_uid ? value_number(uids[1]) : value_unknown(VALUE_STALE);
    return status;
}

static bool read_stat(Tasks *tasks, Task *task, ProcStat *stat)
{
    char path[32] = "";
    if (task->stat_fd < 0)
        text_format(path, sizeof path, "%d/stat", task->pid);

    /* The file is kept open only from its second read on, so one-shot commands keep none. */
    bool keep_open = task->stat_fd >= 0 ||
                     (task->stat_read_at > 0 && tasks->by_pid.count < tasks->most_open_files);
    return proc_stat_parse(keep_open ? procfs_reread(tasks->procfs, path, &task->stat_fd)
                                     : procfs_read(tasks->procfs, path),
                           stat);
}

static bool has_stood_still(Tasks *tasks, Task *task)
{
    StillClock *still = &task->still;
    bool may_have =
        value_or_nan(task->cpu_percent) == 0 && task->stat.state == 'S' && !tasks->demand->eager;
    if (may_have && !value_known(tasks->has_our_pids))
        tasks->has_our_pids =
            value_number(tasks->procfs->is_kernels && procfs_has_our_pids(tasks->procfs));
    struct timespec used;
    if (!may_have || !value_true(tasks->has_our_pids) ||
        (!still->clock && clock_getcpuclockid(task->pid, &still->clock) != 0) ||
        clock_gettime(still->clock, &used) != 0) {
        still->since = 0;
        return false;
    }
    if (still->since > 0 && used.tv_sec == still->used.tv_sec &&
        used.tv_nsec == still->used.tv_nsec)
        return true;
    still->used = used;
    still->since = tasks->now;
    return false;
}

/* Returns false if the process is gone, even where a newer one has its pid. */
static bool refresh(Tasks *tasks, Task *task)
{
    ProcStat stat = task->stat;
    if (!has_stood_still(tasks, task) ||
        demand_is_due(tasks->demand, tasks->now - task->still.whole_read_at)) {
        if (!read_stat(tasks, task, &stat) ||
            (task->stat_read_at > 0 && stat.start_ticks != task->stat.start_ticks))
            return false;
        task->still.whole_read_at = tasks->now;
    }

    if (stat.stack_address != task->stat.stack_address && !stat.is_exiting)
        task->has_new_program = true;
    if (!text_equal(stat.name, task->stat.name))
        task->strings_read_at = 0;
    task->stat = stat;
    task->stat_read_at = tasks->now;
    double cpu_hundredths = 100 * stat.cpu_ticks / tasks->ticks_per_second;
    task->cpu_percent = rate_update(&task->cpu, value_number(cpu_hundredths), tasks->now);
    return true;
}

static Task *look_up(Tasks *tasks, int id, bool must_be_fresh)
{
    Task *task = id > 0 ? find_or_add(tasks, id) : NULL;
    if (!task)
        return NULL;
    bool failed_already = task->round == tasks->round && !task->alive;
    task->round = tasks->round;
    if (failed_already)
        return NULL;

    /* The driver goes on listing a thread's id after the thread ends, so its entry lasts while it
     * is asked for. */
    if (task->alive && task->owner_pid == id) {
        bool due = must_be_fresh || demand_is_due(tasks->demand, tasks->now - task->stat_read_at);
        if (due && task->stat_read_at != tasks->now && !refresh(tasks, task))
            empty_task(task);
    }
    if (!task->alive)
        task->alive = refresh(tasks, task) && read_owners(tasks, task);
    return task->alive ? task : NULL;
}

Task *tasks_get(Tasks *tasks, int id)
{
    Task *entry = look_up(tasks, id, true);
    if (!entry || entry->owner_pid == id)
        return entry;

    Task *owner = look_up(tasks, entry->owner_pid, true);
    bool replaced = owner && owner->stat.start_ticks > entry->stat.start_ticks;
    if (!owner || replaced || owner->owner_pid != owner->pid) {
        empty_task(entry);
        return NULL;
    }
    return owner;
}

Task *tasks_parent(Tasks *tasks, const Task *task)
{
    Task *parent = task->stat.ppid != task->pid ? look_up(tasks, task->stat.ppid, false) : NULL;
    return parent && parent->owner_pid == parent->pid ? parent : NULL;
}

static bool needs_evidence(const Tasks *tasks, const Task *task)
{
    return (tasks->demand->groups & GROUP_JOBS) &&
           (task->has_new_program || task->evidence.environment_status == VALUE_NONE);
}

bool tasks_strings_are_due(const Tasks *tasks, const Task *task)
{
    bool has_run = !(task->still.since > 0 && task->still.since <= task->strings_read_at);
    return task->alive && task->round == tasks->round && task->owner_pid == task->pid &&
           !task->reading_strings &&
           (task->strings_read_at == 0 || needs_evidence(tasks, task) ||
            (has_run && demand_is_due(tasks->demand, tasks->now - task->strings_read_at)));
}

ProcessStrings tasks_begin_strings(const Tasks *tasks, Task *task)
{
    ProcessStrings strings = {tasks->procfs->root, task->pid, task->stat.start_ticks,
                              needs_evidence(tasks, task), tasks->demand->groups & GROUP_ARGUMENTS};
    task->reading_strings = true;
    task->has_new_program &= !strings.wants_evidence;
    return strings;
}

bool tasks_end_strings(Tasks *tasks, ProcessStrings *strings)
{
    Task *task = find_or_add(tasks, strings->pid);
    if (!task || !task->alive || task->stat.start_ticks != strings->start_ticks)
        return false;
    task->reading_strings = false;
    task->strings_read_at = tasks->now;

    /* A process that is exiting has no arguments left, and keeps those that it had. */
    bool new_command =
        strings->command.length && !text_equal(strings->command.data, buffer_text(&task->command));
    if (new_command)
        SWAP(task->command, strings->command);
    bool new_arguments = strings->arguments.length && (new_command || !task->arguments.length);
    if (new_command || new_arguments)
        SWAP(task->arguments, strings->arguments);
    if (strings->wants_evidence)
        SWAP(task->evidence, strings->evidence);

    bool is_news = new_command || new_arguments || strings->wants_evidence ||
                   attribution_wants_folder(buffer_text(&task->command));
    if (is_news)
        task->attribution_number = 0;
    return is_news;
}

static Value number_or_stale(double number)
{
    return isfinite(number) ? value_number(number) : value_unknown(VALUE_STALE);
}

void tasks_describe(Tasks *tasks, const Task *task, Value host_memory, Process *process)
{
    const ProcStat *stat = &task->stat;
    double started = stat->start_ticks / tasks->ticks_per_second;
    double age = tasks->since_boot - started;

    process->pid = value_number(task->pid);
    process->resolved = value_number(true);
    process->ppid = value_number(stat->ppid);
    process->start_ticks = value_number(stat->start_ticks);
    process->start_time = number_or_stale(tasks->boot_time + started);
    process->run_seconds = number_or_stale(age < 0 ? 0 : age);
    process->uid = task->uid;
    process->user = value_known(task->uid)
                        ? value_text(users_name(tasks->users, (uid_t)task->uid.number))
                        : task->uid;
    process->name = value_text(stat->name);
    process->command = value_text(task->command.length ? task->command.data : stat->name);
    process->arguments = value_text(task->arguments.data);
    process->cpu_percent = task->cpu_percent;
    process->cpu_seconds = value_number(stat->cpu_ticks / tasks->ticks_per_second);

    /* A zombie's other threads may live on, with memory that its entry no longer shows. */
    process->rss_bytes =
        number_or_stale(stat->state == 'Z' ? NAN : stat->rss_pages * tasks->page_bytes);
    process->rss_percent = value_percent(process->rss_bytes, host_memory);
}
