#include "sampler/stack_sampler.h"

#include "os/clock.h"
#include "probe/stacks/reader.h"
#include "probe/system/stat.h"
#include "probe/system/thread_state.h"
#include "sampler/stack_tally.h"

/* In seconds. */
#define TICK 0.1
#define NATIVE_TICK 0.4 /* as each of these stops a thread */
#define TREE_AGE 1.9

enum {
    MOST_DESCENDANTS = 32,    /* of one followed process */
    DESCENDANTS_PER_TICK = 2, /* of those; the others take turns */
};

typedef struct StackTarget {
    int pid, owner_pid;
    unsigned turn, turns; /* it is sampled at one in so many ticks */
    bool is_wanted, is_under_way;
    StackTally tally;
    char name[sizeof((ProcStat){0}.name)];

    /* The worker's, while it is under way. */
    WorkItem work;
    Procfs procfs; /* with a borrowed root */
    StackReader *reader;
    ProcessStacks stacks;
    Error failure;
    ProcStat stat;
    StackSample sample;
    bool has_sample;
} StackTarget;

static bool read_stat(StackTarget *target, int thread_id, ProcStat *stat)
{
    char file[32] = "stat";
    if (thread_id != target->pid || target->procfs.is_kernels) /* a process's sums all threads */
        text_format(file, sizeof file, "task/%d/stat", thread_id);
    return proc_stat_parse(procfs_read_of(&target->procfs, target->pid, file), stat);
}

static void take_sample(void *context)
{
    StackTarget *target = context;
    StackSample *sample = &target->sample;
    *sample = (StackSample){.failure = &target->failure};

    /* The state comes first, because a native read disturbs it. */
    target->has_sample = read_stat(target, target->pid, &target->stat);
    if (!target->has_sample)
        return;
    sample->state = thread_state_of(target->stat.state);
    sample->waits_for = thread_wait(&target->procfs, target->pid, target->pid, sample->state);
    if (!stack_reader_read(target->reader, &target->stacks, &target->failure))
        return;
    target->has_sample = place_choose_thread(&target->stacks, &sample->thread);

    int thread_id = sample->thread.thread_id;
    ProcStat stat;
    if (thread_id && thread_id != target->pid && read_stat(target, thread_id, &stat)) {
        sample->state = thread_state_of(stat.state);
        sample->waits_for = thread_wait(&target->procfs, target->pid, thread_id, sample->state);
    }
}

/* Returns whether the target is free of its worker. */
static bool collect(StackSampler *sampler, StackTarget *target)
{
    if (target->is_under_way && !pool_is_busy(sampler->pool, &target->work)) {
        target->is_under_way = false;
        if (target->has_sample) {
            stack_tally_add(&target->tally, &target->sample);
            text_copy(target->name, sizeof target->name, target->stat.name);
        }
    }
    return !target->is_under_way;
}

static StackTarget *add_target(StackSampler *sampler, int pid, bool native)
{
    StackTarget *target = calloc(1, sizeof *target);
    StackReader *reader = target ? stack_reader_open(sampler->procfs->root, pid, native) : NULL;
    if (!reader || !ARRAY_ADD(sampler->targets, target)) {
        if (reader)
            stack_reader_close(reader);
        free(target);
        return NULL;
    }
    *target = (StackTarget){pid, .work = {take_sample, target}, .reader = reader,
                            .procfs = {sampler->procfs->root, sampler->procfs->is_kernels}};
    return target;
}

static void free_target(StackTarget *target)
{
    stack_reader_close(target->reader);
    process_stacks_free(&target->stacks);
    buffer_free(&target->procfs.contents);
    stack_tally_free(&target->tally);
    free(target);
}

/* `family` is a followed process and then its descendants. */
static void want_family(StackSampler *sampler, const PidList *family, const Index *followed,
                        Index *known)
{
    unsigned turns =
        (unsigned)(family->count - 1 + DESCENDANTS_PER_TICK - 1) / DESCENDANTS_PER_TICK;
    for (unsigned i = 0; i < family->count; i++) {
        int pid = family->items[i];
        if (i && index_has(followed, KEY(pid)))
            continue;
        size_t position = index_find(known, KEY(pid));
        StackTarget *target = position != INDEX_NONE ? sampler->targets.items[position]
                                                     : add_target(sampler, pid, sampler->native);
        if (!target)
            continue;
        index_add(known, KEY(pid), sampler->targets.count - 1);

        /* One that descends from two followed processes goes with the nearer, which is younger. */
        if (!target->is_wanted || family->items[0] > target->owner_pid)
            target->owner_pid = family->items[0];
        target->is_wanted = true;
        target->turns = i ? turns : 1;
        target->turn = i % target->turns;
    }
}

void stack_sampler_follow(StackSampler *sampler, const PidList *pids, const Demand *demand)
{
    Index followed = {0};
    Index known = {0};
    PidList family = {0};
    INDEX_ARRAY(&followed, pid, *pids, KEY(*pid));
    INDEX_ARRAY(&known, target, sampler->targets, KEY((*target)->pid));
    ARRAY_EACH (target, sampler->targets)
        (*target)->is_wanted = false;
    sampler->native = demand->native;
    sampler->stop_at = clock_monotonic() + 2 * demand->interval + 1;

    ARRAY_EACH (pid, *pids) {
        process_tree_refresh(sampler->tree, sampler->procfs, TREE_AGE);
        family.count = 0;
        ARRAY_ADD(family, *pid);
        process_tree_add_descendants(sampler->tree, &family, 1 + MOST_DESCENDANTS);
        want_family(sampler, &family, &followed, &known);
    }
    ARRAY_EACH (slot, sampler->targets) {
        if (!(*slot)->is_wanted && collect(sampler, *slot)) {
            free_target(*slot);
            *slot = NULL;
        }
    }
    ARRAY_KEEP(slot, sampler->targets, *slot);
    ARRAY_FREE(family);
    index_free(&known);
    index_free(&followed);
}

double stack_sampler_tick(StackSampler *sampler)
{
    double now = clock_monotonic();
    if (!sampler->targets.count || now > sampler->stop_at)
        return INFINITY;
    if (now < sampler->tick_at)
        return sampler->tick_at;

    sampler->ticks++;
    ARRAY_EACH (slot, sampler->targets) {
        StackTarget *target = *slot;
        if (collect(sampler, target) && target->is_wanted &&
            sampler->ticks % target->turns == target->turn) {
            target->is_under_way = true;
            pool_add(sampler->pool, &target->work, false);
        }
    }
    pool_run(sampler->pool, 0);

    /* Steady ticks could fall into step with a job's own loop. */
    double jitter = (double)rand_r(&sampler->seed) / RAND_MAX; /* NOLINT(cert-msc30-c) */
    return sampler->tick_at = now + (sampler->native ? NATIVE_TICK : TICK) * (0.5 + jitter);
}

void stack_sampler_describe(StackSampler *sampler, Snapshot *snapshot)
{
    Index framed = {0};
    ARRAY_EACH (slot, sampler->targets) {
        StackTarget *target = *slot;
        collect(sampler, target);
        Stack identity = {value_number(target->pid), value_number(target->owner_pid),
                          value_text(target->name)};
        stack_tally_describe(&target->tally, identity, snapshot, &framed);
    }
    index_free(&framed);
}
