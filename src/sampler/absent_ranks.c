#include "sampler/absent_ranks.h"

#include "base/hash.h"
#include "model/snapshot/keys.h"
#include "probe/system/exit_status.h"

#include <sys/wait.h>
#include <unistd.h>

#define TREE_AGE 0.9 /* seconds */

enum {
    MOST_LOCAL_RANKS = 512
};

/* One launch's members on GPUs, in the order of their ranks. */
typedef struct {
    AbsentRanks *ranks;
    GpuProcesses *processes;
    Snapshot *snapshot;
    const JobMember *members;
    size_t count;
    uint64_t id;
} LocalLaunch;

static uint64_t launch_id(const Process *process)
{
    JobKey key = process_launch_key(process);
    return hash_bytes(HASH_START, &key, sizeof key);
}

static Key rank_key(uint64_t launch, Value rank)
{
    return (Key){{launch, value_int(rank)}};
}

static void stop_watching(KnownRank *known)
{
    if (known->exit_watch >= 0)
        close(known->exit_watch);
    known->exit_watch = -1;
}

static KnownRank *remember(LocalLaunch *launch, const Process *process)
{
    AbsentRanks *ranks = launch->ranks;
    Key key = rank_key(launch->id, process->rank);
    if (!index_has(&ranks->index, key) &&
        ARRAY_ADD(ranks->known, (KnownRank){launch->id, .exit_watch = -1}))
        index_add(&ranks->index, key, ranks->known.count - 1);
    size_t position = index_find(&ranks->index, key);
    if (position == INDEX_NONE)
        return NULL;

    KnownRank *known = &ranks->known.items[position];
    if (!value_same_number(known->facts.pid, process->pid) ||
        known->start_ticks != process->start_ticks.number) {
        stop_watching(known);
        *known = (KnownRank){launch->id,
                             {.rank = process->rank, process->local_rank, process->pid},
                             process->start_ticks.number,
                             -1};
    }
    known->facts.running = value_number(true);

    /* One snapshot has no use for the descriptor. */
    if (!known->is_watched && launch->processes->tasks.round > 1) {
        known->exit_watch =
            exit_status_watch(launch->processes->tasks.procfs, value_int(process->pid));
        known->is_watched = true;
    }
    return known;
}

static void look_up(KnownRank *known, Tasks *tasks)
{
    AbsentRank *facts = &known->facts;
    if (value_known(facts->exit_code) || value_known(facts->signal) ||
        (!value_true(facts->running) && known->exit_watch < 0))
        return;
    const Task *task = tasks_get(tasks, value_int(facts->pid));
    bool is_listed = task && task->stat.start_ticks == known->start_ticks;
    if (is_listed && task->stat.state != 'Z')
        return;

    facts->running = value_number(false);
    Value status = is_listed ? task->stat.exit_status : exit_status_read(known->exit_watch);
    int bits = value_int(status);
    facts->exit_code = facts->signal = value_known(status) ? (Value){0} : status;
    if (value_known(status) && WIFSIGNALED(bits))
        facts->signal = value_number(WTERMSIG(bits));
    else if (value_known(status))
        facts->exit_code = value_number(WEXITSTATUS(bits));
    if (!is_listed || value_known(status))
        stop_watching(known);
}

/* The process that started all its ranks, each perhaps through a wrapper; 0 if there is none. */
static int find_starter(const LocalLaunch *launch)
{
    Tasks *tasks = &launch->processes->tasks;
    int starter = 0;
    for (const JobMember *member = launch->members; member < launch->members + launch->count;
         member++) {
        const Task *task = tasks_get(tasks, value_int(member->lead->pid));
        for (int depth = 0;
             task && depth < 64 && value_same_number(task->attribution.rank, member->lead->rank) &&
             text_equal(task->attribution.step, value_text_or(member->lead->job_step, ""));
             depth++)
            task = tasks_parent(tasks, task);
        if (!task || (starter && task->pid != starter))
            return 0;
        starter = task->pid;
    }
    return starter;
}

/* Remembers the starter's children that are ranks on no GPU. False if some cannot be told yet. */
static bool find_ranks_off_gpu(LocalLaunch *launch)
{
    GpuProcesses *processes = launch->processes;
    int starter = find_starter(launch);
    if (!starter)
        return false;
    PidList children = {0};
    process_tree_refresh(&processes->tree, processes->tasks.procfs, TREE_AGE);
    process_tree_add_children(&processes->tree, starter, &children);
    bool is_sure = children.count <= MOST_LOCAL_RANKS;
    children.count = is_sure ? children.count : 0;
    ARRAY_EACH (pid, children) {
        Task *task = tasks_get(&processes->tasks, *pid);
        if (!task || task->stat.state == 'Z')
            continue;
        Process child = gpu_processes_describe(processes, task, launch->snapshot);
        is_sure &= task->evidence.environment_status != VALUE_NONE;
        if (value_known(child.rank) && launch_id(&child) == launch->id &&
            !index_has(&launch->ranks->index, rank_key(launch->id, child.rank)))
            remember(launch, &child);
    }
    ARRAY_FREE(children);
    return is_sure;
}

/* Marks the local ranks that have been seen, and returns how many the launch should have here. */
static int mark_local_ranks(const LocalLaunch *launch, bool seen[MOST_LOCAL_RANKS])
{
    const Process *first = launch->members->lead;
    int expected = value_int(first->local_world_size);
    int count = 0;
    ARRAY_EACH (known, launch->ranks->known) {
        int local = value_int(known->facts.local_rank);
        if (known->launch != launch->id)
            continue;

        /* Some launches give every rank the same number, or that of its GPU. */
        if (local < 0 || local >= MOST_LOCAL_RANKS || local > value_int(known->facts.rank) ||
            seen[local])
            return 0;
        seen[local] = true;
        expected = MAX(expected, local + 1);
        count++;
    }
    bool has_gaps = count < expected && expected <= MOST_LOCAL_RANKS &&
                    expected <= value_int(first->world_size);
    return has_gaps ? expected : 0;
}

static Value rank_of_local(const LocalLaunch *launch, int local)
{
    const Process *first = launch->members->lead;
    const Process *last = launch->members[launch->count - 1].lead;
    double offset = first->rank.number - first->local_rank.number;
    return last->rank.number - last->local_rank.number == offset ? value_number(offset + local)
                                                                 : value_unknown(VALUE_UNSUPPORTED);
}

static void add_never_seen(LocalLaunch *launch)
{
    bool seen[MOST_LOCAL_RANKS] = {0};
    if (!mark_local_ranks(launch, seen) || !find_ranks_off_gpu(launch))
        return;
    memset(seen, 0, sizeof seen);
    Value unknown = value_unknown(VALUE_UNSUPPORTED);
    for (int local = 0, expected = mark_local_ranks(launch, seen); local < expected; local++)
        if (!seen[local])
            ARRAY_ADD(launch->snapshot->absent_ranks,
                      (AbsentRank){launch->members->lead->pid, rank_of_local(launch, local),
                                   value_number(local), .running = value_number(false),
                                   .exit_code = unknown, .signal = unknown});
}

static void describe_launch(LocalLaunch *launch)
{
    Tasks *tasks = &launch->processes->tasks;
    for (size_t i = 0; i < launch->count; i++) {
        KnownRank *known = remember(launch, launch->members[i].lead);
        if (known) {
            known->on_gpu_in = tasks->round;
            known->facts.last_on_gpu_time = value_number(launch->snapshot->time);
        }
    }
    add_never_seen(launch);
    ARRAY_EACH (known, launch->ranks->known) {
        if (known->launch != launch->id)
            continue;
        known->launch_seen_in = tasks->round;
        if (known->on_gpu_in == tasks->round)
            continue;
        look_up(known, tasks);
        known->facts.peer_pid = launch->members->lead->pid;
        ARRAY_ADD(launch->snapshot->absent_ranks, known->facts);
    }
}

static void forget_ended_launches(AbsentRanks *ranks, unsigned round)
{
    ARRAY_EACH (known, ranks->known)
        if (known->launch_seen_in != round)
            stop_watching(known);
    ARRAY_KEEP(known, ranks->known, known->launch_seen_in == round);
    if (ranks->known.count != ranks->index.count)
        INDEX_ARRAY(&ranks->index, known, ranks->known, rank_key(known->launch, known->facts.rank));
}

void absent_ranks_describe(AbsentRanks *ranks, GpuProcesses *processes, Snapshot *snapshot)
{
    JobMembers *members = &ranks->members;
    snapshot->absent_ranks.count = 0;
    job_members(snapshot, members);
    ARRAY_KEEP(member, *members, process_is_one_of_many(member->lead));
    members_keep_main_gpus(members);
    for (size_t first = 0, count; first < members->count; first += count) {
        count = members_in_launch(members, first);
        describe_launch(&(LocalLaunch){ranks, processes, snapshot, members->items + first, count,
                                       launch_id(members->items[first].lead)});
    }
    forget_ended_launches(ranks, processes->tasks.round);
}
