#include "sampler/sampler.h"

#include "os/clock.h"
#include "os/io.h"
#include "probe/system/host.h"
#include "probe/system/task_jobs.h"
#include "sampler/absent_ranks.h"
#include "sampler/allocations.h"
#include "sampler/process_activity.h"
#include "sampler/protocol.h"
#include "sampler/relatives.h"
#include "sampler/stack_sampler.h"
#include "sampler/strings_reader.h"

#include "os/child.h"
#include <errno.h>
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

/* In seconds. */
#define STARTING_REPORT_PERIOD 0.25
#define LONGEST_SLOW_ROUND 30.0

typedef struct {
    int socket;
    Procfs procfs, process_procfs;
    HostProbe host;
    Users users;
    WorkerPool pool;
    GpuSet gpu_set;
    const char *process_root; /* NULL until a driver is ready */
    GpuProcesses processes;
    Relatives relatives;
    AbsentRanks absent_ranks;
    Allocations allocations;
    StringsReader reader;
    StackSampler stacks;
    PidList followed;
    Snapshot snapshot; /* its texts are borrowed from the probes, and raw */
    Buffer message;
} Sampler;

const char *sampler_procfs_root(const char *driver_version)
{
    Procfs procfs;
    procfs_open(&procfs, procfs_path());
    const char *root = procfs_path();
    EACH_BACKEND (backend)
        if (pid_policy_detect(&procfs, backend->pids_in_container, driver_version).needs_own_procfs)
            root = "/proc";
    procfs_close(&procfs);
    return root;
}

/* Returns the path of the /proc that processes are read from, which the first drivers decide. */
static const char *settle_pid_policies(Sampler *sampler)
{
    bool needs_own_procfs = false;
    EACH_DRIVER (driver, &sampler->gpu_set.drivers) {
        if (driver->state == DRIVER_READY && !driver->has_pid_policy) {
            driver->pids = pid_policy_detect(&sampler->procfs, driver->backend->pids_in_container,
                                             value_text_or(driver->facts.version, ""));
            driver->has_pid_policy = true;
        }
        needs_own_procfs |= driver->pids.needs_own_procfs;
    }
    const char *root = sampler->process_root ? sampler->process_root
                       : needs_own_procfs    ? "/proc"
                                             : procfs_path();
    EACH_DRIVER (driver, &sampler->gpu_set.drivers)
        if (!text_equal(root, driver->pids.needs_own_procfs ? "/proc" : procfs_path()))
            driver->pids = pid_policy_of_other_procfs(driver->pids);
    return root;
}

static void prepare_processes(Sampler *sampler, const char *root)
{
    GpuProcesses *processes = &sampler->processes;
    procfs_open(&sampler->process_procfs, root);
    tasks_init(&processes->tasks, &sampler->process_procfs, &sampler->users);
    relatives_init(&sampler->relatives, &sampler->gpu_set, root);
    sampler->stacks = (StackSampler){&sampler->pool, &sampler->process_procfs, &processes->tree};

    ProcStat own;
    bool is_listed = proc_stat_parse(procfs_read(&sampler->process_procfs, "self/stat"), &own);
    processes->monitor_pid = value_number(is_listed ? own.ppid : getppid());
    sampler->process_root = root;
}

static void begin_snapshot(Sampler *sampler, const Demand *demand)
{
    Snapshot *snapshot = &sampler->snapshot;
    snapshot_clear(snapshot);
    snapshot->time = clock_unix();
    snapshot->uptime = clock_monotonic();
    snapshot->groups = demand_groups(demand);
    snapshot->rows = demand->rows;
    host_probe_read(&sampler->host, demand);
    snapshot->host = sampler->host.record;
    snapshot->host.state = value_number(HOST_OK);
}

/* While every GPU sleeps there are no processes to look at. */
static bool only_sleeps(Sampler *sampler)
{
    EACH_DRIVER (driver, &sampler->gpu_set.drivers)
        if (driver->state == DRIVER_READY)
            return false;
    return true;
}

static void describe_sleeping(Sampler *sampler, const Demand *demand)
{
    begin_snapshot(sampler, demand);
    gpu_set_describe(&sampler->gpu_set, &sampler->snapshot);
    protocol_write_snapshot(&sampler->message, &sampler->snapshot);
}

static void add_costly_work(Sampler *sampler, const Demand *demand)
{
    gpu_set_add_background(&sampler->gpu_set, demand, demand->thorough);
    relatives_add_scan(&sampler->relatives, demand, demand->thorough);
}

static void describe_processes(Sampler *sampler, const Demand *demand)
{
    Snapshot *snapshot = &sampler->snapshot;
    snapshot->processes.count = snapshot->ancestors.count = 0;
    sampler->processes.tasks.pass++;
    gpu_processes_add_clients(&sampler->processes, &sampler->gpu_set, snapshot);
    absent_ranks_describe(&sampler->absent_ranks, &sampler->processes, snapshot);
    relatives_describe(&sampler->relatives, &sampler->processes, demand, snapshot);
}

static double last_answer_time(void)
{
    double latest = 0;
    EACH_BACKEND (backend) {
        double time = backend->last_answer_time ? backend->last_answer_time() : 0;
        latest = MAX(latest, time);
    }
    return latest;
}

static void say_still_working(const Sampler *sampler)
{
    static const MessageHeader working = {MESSAGE_WORKING};
    io_send_all(sampler->socket, &working, sizeof working); /* a failure shows at the answer */
}

/* A driver that keeps answering is slow, not hung, so only its silence uses up the timeout. */
static void await_readings(Sampler *sampler, const Demand *demand)
{
    double began = clock_monotonic();
    double limit = began + MAX(demand->timeout, LONGEST_SLOW_ROUND);
    for (double deadline = began + demand->timeout; !pool_wait(&sampler->pool, deadline);) {
        double silent_at = last_answer_time() + demand->timeout;
        deadline = MIN(silent_at, limit);
        if (deadline <= clock_monotonic())
            break;
        say_still_working(sampler);
    }
    pool_run(&sampler->pool, 0);
}

static void take_round(Sampler *sampler, const Demand *demand)
{
    const char *root = settle_pid_policies(sampler);
    if (!sampler->process_root)
        prepare_processes(sampler, root);
    gpu_set_add_round(&sampler->gpu_set, demand);
    allocations_add_scan(&sampler->allocations, &sampler->pool, &sampler->processes.tasks, demand);
    await_readings(sampler, demand);
    if (demand->thorough) {
        say_still_working(sampler);
        add_costly_work(sampler, demand);
        await_readings(sampler, demand);
    }

    Snapshot *snapshot = &sampler->snapshot;
    begin_snapshot(sampler, demand);
    gpu_set_describe(&sampler->gpu_set, snapshot);
    tasks_begin_round(&sampler->processes.tasks, demand);

    /* Describing the processes shows whose strings there are to read. */
    describe_processes(sampler, demand);
    if (strings_reader_run(&sampler->reader, &sampler->pool, &sampler->processes.tasks))
        describe_processes(sampler, demand);
    if (task_jobs_learn_launches(&sampler->processes.tasks))
        describe_processes(sampler, demand);
    allocations_describe(&sampler->allocations, &sampler->pool, &sampler->processes.tasks,
                         snapshot);
    process_activity_describe(&sampler->processes, demand, snapshot);
    stack_sampler_describe(&sampler->stacks, snapshot);
    stack_sampler_follow(&sampler->stacks, &sampler->followed, demand);
    protocol_write_snapshot(&sampler->message, snapshot);
    tasks_end_round(&sampler->processes.tasks);

    if (!demand->thorough) {
        add_costly_work(sampler, demand);
        pool_run(&sampler->pool, 0);
    }
}

/* Appends the answer's payload to the message. */
static MessageKind answer(Sampler *sampler, const Demand *demand, Error *error)
{
    if (error->kind)
        return MESSAGE_FAILED;
    Drivers *drivers = &sampler->gpu_set.drivers;
    bool is_first = !drivers->count;
    drivers_start(drivers, &sampler->pool, demand);
    if (is_first) /* the first lookup of a user is slow, so it is made while the drivers start */
        users_name(&sampler->users, geteuid());

    StartResult result = drivers_await(drivers, &sampler->pool, demand,
                                       clock_monotonic() + STARTING_REPORT_PERIOD, error);
    if (result == START_PENDING)
        return MESSAGE_STARTING;
    if (result == START_FAILED || !(gpu_set_list(&sampler->gpu_set) || error_out_of_memory(error)))
        return MESSAGE_FAILED;
    if (only_sleeps(sampler))
        describe_sleeping(sampler, demand);
    else
        take_round(sampler, demand);
    return MESSAGE_SNAPSHOT;
}

static bool receive(int socket, void *bytes, size_t size)
{
    ssize_t count;
    do
        count = recv(socket, bytes, size, MSG_WAITALL);
    while (count < 0 && errno == EINTR);
    return count == (ssize_t)size;
}

/* Samples stacks while it waits. */
static bool receive_demand(Sampler *sampler, Demand *demand)
{
    for (double tick_at; isfinite(tick_at = stack_sampler_tick(&sampler->stacks));)
        if (io_wait(sampler->socket, tick_at))
            break;

    Request request;
    if (!receive(sampler->socket, &request, sizeof request))
        return false;
    *demand = request.demand;
    demand->groups |= GROUP_CORE;
    sampler->followed.count = 0;
    while (sampler->followed.count < request.followed_count)
        if (!ARRAY_PUSH(sampler->followed))
            return false;
    return !request.followed_count ||
           receive(sampler->socket, sampler->followed.items, request.followed_count * sizeof(int));
}

/* Returns false when the conversation is over. */
static bool serve_one(Sampler *sampler, Error *error)
{
    Demand demand = {0};
    if (!receive_demand(sampler, &demand))
        return false;

    Buffer *message = &sampler->message;
    MessageHeader header = {0};
    buffer_clear(message);
    buffer_add(message, &header, sizeof header);
    header.kind = answer(sampler, &demand, error);
    if (header.kind == MESSAGE_FAILED)
        buffer_add(message, error, sizeof *error);
    if (message->failed)
        return false;

    header.payload_size = (uint32_t)(message->length - sizeof header);
    memcpy(message->data, &header, sizeof header);
    return io_send_all(sampler->socket, message->data, message->length) == 0 &&
           header.kind != MESSAGE_FAILED;
}

void sampler_run(int socket)
{
    /* Static, because stuck workers may use it for as long as the process lives. */
    static Sampler sampler;
    child_set_name(SAMPLER_PROCESS_NAME);
    mallopt(M_ARENA_MAX, 1); /* threads take turns here, so they need no heaps of their own */

    Error error = {0};
    int failure = procfs_open(&sampler.procfs, procfs_path());
    if (failure) {
        error_set(&error, ERROR_FAILURE, "cannot read %s: %s", procfs_path(), strerror(failure));
        error_add_cure(&error, "Check WARPTOP_PROC_ROOT");
    }
    host_probe_init(&sampler.host, &sampler.procfs);
    sampler.socket = socket;
    pool_init(&sampler.pool, last_answer_time);
    sampler.gpu_set.pool = &sampler.pool;

    while (serve_one(&sampler, &error))
        continue;
    _exit(0);
}
