#include "sampler/sampler.h"

#include "os/clock.h"
#include "os/io.h"
#include "probe/gpu/nvml/sleep.h"
#include "probe/system/host.h"
#include "probe/system/task_jobs.h"
#include "sampler/peeker.h"
#include "sampler/protocol.h"
#include "sampler/relatives.h"

#include <errno.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* In seconds. */
#define STARTING_REPORT_PERIOD 0.25
#define LONGEST_ATTACH 3.2
#define LONGEST_SLOW_ROUND 30.0

typedef struct {
    int socket;
    Procfs procfs, process_procfs;
    HostProbe host;
    Users users;
    Crew crew;
    Fleet fleet;
    bool roster_ready;
    Roster roster;
    Relatives relatives;
    Peeker peeker;
    SleepingGpus sleeping;
    Snapshot snapshot; /* its texts are borrowed from the probes, and raw */
    Buffer message;
} Sampler;

static const char *root_for(const PidPolicy *policy)
{
    return policy->needs_own_procfs ? "/proc" : procfs_path();
}

const char *sampler_procfs_root(const char *driver_version)
{
    Procfs procfs;
    procfs_open(&procfs, procfs_path());
    PidPolicy policy = pid_policy_detect(&procfs, driver_version);
    procfs_close(&procfs);
    return root_for(&policy);
}

static void prepare_roster(Sampler *sampler)
{
    Roster *roster = &sampler->roster;
    roster->policy = pid_policy_detect(&sampler->procfs, sampler->fleet.driver.version);
    procfs_open(&sampler->process_procfs, root_for(&roster->policy));
    tasks_init(&roster->tasks, &sampler->process_procfs, &sampler->users);
    relatives_init(&sampler->relatives, &sampler->crew, root_for(&roster->policy));

    ProcStat own;
    bool is_listed = proc_stat_parse(procfs_read(&sampler->process_procfs, "self/stat"), &own);
    roster->monitor_pid = value_number(is_listed ? own.ppid : getppid());
    sampler->roster_ready = true;
}

static void begin_snapshot(Sampler *sampler, const Demand *demand)
{
    Snapshot *snapshot = &sampler->snapshot;
    snapshot_clear(snapshot);
    snapshot->time = clock_unix();
    snapshot->uptime = clock_monotonic();
    snapshot->groups = demand->groups;
    host_probe_read(&sampler->host, demand);
    snapshot->host = sampler->host.record;
    snapshot->host.state = value_number(HOST_OK);
}

static void describe_sleeping(Sampler *sampler, const Demand *demand)
{
    Snapshot *snapshot = &sampler->snapshot;
    begin_snapshot(sampler, demand);
    snapshot->host.driver_version = snapshot->host.cuda_version = value_unknown(VALUE_STALE);
    ARRAY_EACH (sleeper, sampler->sleeping) {
        Gpu gpu = {
            .index = value_number((double)snapshot->gpus.count),
            .pci_bus_id = value_text(sleeper->bus_id),
        };
        gpu_mark_unreadable(&gpu, GPU_ASLEEP);
        ARRAY_ADD(snapshot->gpus, gpu);
    }
    protocol_write_snapshot(&sampler->message, snapshot);
}

static void add_costly_chores(Sampler *sampler, const Demand *demand)
{
    fleet_add_background(&sampler->fleet, demand, demand->thorough);
    relatives_add_scan(&sampler->relatives, demand, demand->thorough);
}

static void describe_processes(Sampler *sampler, const Demand *demand)
{
    Snapshot *snapshot = &sampler->snapshot;
    snapshot->processes.count = snapshot->ancestors.count = 0;
    roster_add_clients(&sampler->roster, &sampler->fleet, snapshot);
    relatives_describe(&sampler->relatives, &sampler->roster, demand, snapshot);
}

static void say_still_working(const Sampler *sampler)
{
    static const MessageHeader working = {MESSAGE_WORKING};
    io_send_all(sampler->socket, &working, sizeof working); /* a failure shows at the answer */
}

/* A driver that keeps answering is slow, not hung, so only its silence uses up the patience. */
static void await_readings(Sampler *sampler, const Demand *demand)
{
    double began = clock_monotonic();
    double limit = began + MAX(demand->patience, LONGEST_SLOW_ROUND);
    for (double deadline = began + demand->patience; !crew_wait(&sampler->crew, deadline);) {
        double silent_at = nv_last_answer_time() + demand->patience;
        deadline = MIN(silent_at, limit);
        if (deadline <= clock_monotonic())
            break;
        say_still_working(sampler);
    }
    crew_run(&sampler->crew, 0);
}

static void take_round(Sampler *sampler, const Demand *demand)
{
    if (!sampler->roster_ready)
        prepare_roster(sampler);
    fleet_add_round(&sampler->fleet, demand);
    await_readings(sampler, demand);
    if (demand->thorough) {
        say_still_working(sampler);
        add_costly_chores(sampler, demand);
        await_readings(sampler, demand);
    }

    Snapshot *snapshot = &sampler->snapshot;
    begin_snapshot(sampler, demand);
    fleet_describe(&sampler->fleet, snapshot);
    tasks_begin_round(&sampler->roster.tasks, demand);

    /* Describing the processes shows which there are to peek into. */
    describe_processes(sampler, demand);
    if (peeker_run(&sampler->peeker, &sampler->crew, &sampler->roster.tasks))
        describe_processes(sampler, demand);
    if (task_jobs_learn_launches(&sampler->roster.tasks))
        describe_processes(sampler, demand);
    protocol_write_snapshot(&sampler->message, snapshot);
    tasks_end_round(&sampler->roster.tasks);

    if (!demand->thorough) {
        add_costly_chores(sampler, demand);
        crew_run(&sampler->crew, 0);
    }
}

/* Appends the answer's payload to the message. */
static MessageKind answer(Sampler *sampler, const Demand *demand, Error *error)
{
    if (error->kind)
        return MESSAGE_FAILED;
    if (!sampler->fleet.start_asked && !(demand->groups & GROUP_AWAKE) &&
        sleep_all_gpus_suspended(&sampler->sleeping)) {
        describe_sleeping(sampler, demand);
        return MESSAGE_SNAPSHOT;
    }

    if (!sampler->fleet.start_asked) {
        /* The first lookup of a user is slow, so it is made while the driver starts. */
        fleet_start(&sampler->fleet, 0, INFINITY, error);
        users_name(&sampler->users, geteuid());
    }

    /* One GPU that never attaches must leave time to read the others. */
    double attach_patience = demand->seconds_left > 2 * STARTING_REPORT_PERIOD
                                 ? LONGEST_ATTACH
                                 : STARTING_REPORT_PERIOD / 2;
    switch (fleet_start(&sampler->fleet, clock_monotonic() + STARTING_REPORT_PERIOD,
                        attach_patience, error)) {
    case FLEET_STARTING:
        return MESSAGE_STARTING;
    case FLEET_FAILED:
        return MESSAGE_FAILED;
    case FLEET_READY:
        break;
    }
    take_round(sampler, demand);
    return MESSAGE_SNAPSHOT;
}

static bool receive_demand(int socket, Demand *demand)
{
    ssize_t count;
    do
        count = recv(socket, demand, sizeof *demand, MSG_WAITALL);
    while (count < 0 && errno == EINTR);
    demand->groups |= GROUP_CORE;
    return count == sizeof *demand;
}

/* Returns false when the conversation is over. */
static bool serve_one(Sampler *sampler, Error *error)
{
    Demand demand = {0};
    if (!receive_demand(sampler->socket, &demand))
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
    prctl(PR_SET_NAME, SAMPLER_PROCESS_NAME);
    mallopt(M_ARENA_MAX, 1); /* threads take turns here, so they need no heaps of their own */

    Error error = {0};
    int failure = procfs_open(&sampler.procfs, procfs_path());
    if (failure)
        error_set(&error, ERROR_FAILURE, "cannot read %s: %s. Check WARPTOP_PROC_ROOT",
                  procfs_path(), strerror(failure));
    host_probe_init(&sampler.host, &sampler.procfs);
    sampler.socket = socket;
    crew_init(&sampler.crew, nv_last_answer_time);
    fleet_init(&sampler.fleet, &sampler.crew);

    while (serve_one(&sampler, &error))
        continue;
    _exit(0);
}
