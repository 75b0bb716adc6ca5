#include "model/progress/stall.h"

#include "model/commands/roles.h"

#define TRICKLE 20 /* bytes a second; a loader that delivers at all passes more */
#define QUEUEING_PERCENT 30

typedef bool RankTest(const RankSigns *rank);

static size_t count_ranks(const Launch *launch, RankTest *test)
{
    size_t count = 0;
    EACH_RANK (rank, launch)
        count += test(rank);
    return count;
}

/* Returns whether that parts the launch in two. */
static bool suspect_all_but(Launch *launch, RankTest *waits)
{
    size_t waiting = count_ranks(launch, waits);
    bool parts = waiting && waiting < launch->count;
    EACH_RANK (rank, launch)
        rank->is_suspect = parts && !waits(rank);
    return parts;
}

static uint64_t whereabouts(const RankSigns *rank)
{
    return rank_has_stacks(rank) ? rank->recent.usual_place
                                 : (uint64_t)value_int(rank->process->waits_for);
}

static void suspect_minority(Launch *launch)
{
    /* If a place has a majority, this vote finds it. */
    uint64_t common = 0;
    size_t lead = 0;
    EACH_RANK (rank, launch) {
        common = lead ? common : whereabouts(rank);
        lead = whereabouts(rank) == common ? lead + 1 : lead - 1;
    }
    EACH_RANK (rank, launch)
        rank->is_suspect = whereabouts(rank) != common;
    if (2 * launch_count_suspects(launch) >= launch->count)
        launch_clear_suspects(launch);
}

static bool works(const RankSigns *rank)
{
    return rank->work == GPU_WORKING;
}

static bool is_unread(const RankSigns *rank)
{
    return rank->work == GPU_WORK_UNKNOWN;
}

static bool waits(const RankSigns *rank)
{
    return rank->work == GPU_SPINNING || rank_awaits_peers(rank);
}

static bool polls(const RankSigns *rank)
{
    return rank_uses_cpu(rank) && (!rank_has_stacks(rank) || rank_stays(rank));
}

static bool has_stuck_loader(const RankSigns *rank)
{
    return rank_activity(rank) == ACTIVITY_LOADING && rank->recent.io < TRICKLE &&
           !rank_uses_cpu(rank);
}

static bool awaits_requests(const RankSigns *rank)
{
    int wait = value_int(rank->process->waits_for);
    bool is_head = value_int(rank->process->rank) <= 0;
    bool listens = rank_has_stacks(rank) && rank_activity(rank) == ACTIVITY_AWAITING_WORK;
    return process_is_server(rank->process) ||
           (is_head && rank_activity(rank) != ACTIVITY_DEBUGGER &&
            (listens || wait == WAIT_CONNECTION || wait == WAIT_TERMINAL));
}

/* Rank 0 often has work of its own, but another that stays in one function of the user's is lost.
 */
static bool loops(const RankSigns *rank)
{
    return rank_stays(rank) && rank_activity(rank) != ACTIVITY_PREPARING &&
           !rank->recent.is_in_library && value_int(rank->process->rank) > 0;
}

/* A name such as `evaluate` excuses no deadlock, and no rank but the one that usually does that
 * alone. */
static bool phase_explains(const RankSigns *rank)
{
    int wait = value_int(rank->process->waits_for);
    int activity = rank->recent.activity;
    bool is_for_any_rank = activity == ACTIVITY_STARTING || activity == ACTIVITY_COMPILING;
    bool is_own_task = value_int(rank->process->rank) <= 0 && !waits(rank);
    return rank_loads_model(rank) || (rank_is_in_phase(rank) && wait != WAIT_LOCK &&
                                      wait != WAIT_PIPE && (is_for_any_rank || is_own_task));
}

static bool is_busy(const RankSigns *rank)
{
    const Process *process = rank->process;
    bool is_on_storage =
        value_int(process->state) == STATE_BLOCKED || value_int(process->waits_for) == WAIT_STORAGE;
    bool computes = rank_uses_cpu(rank) && !waits(rank) && (!loops(rank) || rank_is_in_phase(rank));
    return rank_shows_progress(rank) || phase_explains(rank) ||
           (rank_has_stacks(rank) && !rank_stays(rank)) ||
           (rank->is_suspect && (computes || is_on_storage));
}

/* Where it is plain who is waited for, what the others do on the side makes no difference. */
static bool something_goes_on(const Launch *launch)
{
    bool is_plain = launch_count_suspects(launch);
    EACH_RANK (rank, launch)
        is_plain &= rank->is_suspect != waits(rank);
    EACH_RANK (rank, launch)
        if (is_busy(rank) &&
            (rank->is_suspect || !is_plain || (rank_has_stacks(rank) && !rank_stays(rank))))
            return true;
    return false;
}

static bool lacks_activity(const RankSigns *rank)
{
    return isnan(rank->recent.cpu) || isnan(rank->recent.children_cpu);
}

/* Returns false if nobody waits. */
static bool find_suspects(Launch *launch)
{
    if (suspect_all_but(launch, waits))
        return true;
    if (count_ranks(launch, waits)) {
        /* Under MPI, and with CUDA's defaults, whoever waits polls. So the idle one is the culprit.
         */
        if (!suspect_all_but(launch, rank_awaits_peers) && !suspect_all_but(launch, polls))
            suspect_minority(launch);
        return true;
    }
    if (launch_is_mpi(launch) && 2 * count_ranks(launch, polls) >= launch->count &&
        suspect_all_but(launch, polls))
        return true;

    bool are_all_stuck = count_ranks(launch, has_stuck_loader) == launch->count;
    EACH_RANK (rank, launch)
        rank->is_suspect = are_all_stuck;
    return are_all_stuck;
}

static bool works_in_earnest(const RankSigns *rank)
{
    return works(rank) && gpu_shows_work(rank->gpu);
}

/* One that queues for a CPU is only slow. */
static bool has_stopped(const RankSigns *rank)
{
    return rank->work == GPU_IDLE && !(rank->recent.cpu_wait >= QUEUEING_PERCENT);
}

/* Ranks that go on working while another has stopped are not waiting for it. */
static bool some_work_alone(const Launch *launch)
{
    const RankSigns *first = launch->ranks;
    bool is_rank_0_alone = launch->count > 1 && value_int(first->process->rank) == 0 &&
                           works_in_earnest(first) && count_ranks(launch, works) == 1 &&
                           !count_ranks(launch, is_unread);
    return is_rank_0_alone ||
           (count_ranks(launch, has_stopped) && count_ranks(launch, works_in_earnest));
}

static bool some_still_load(const Launch *launch)
{
    return launch->count > 1 && count_ranks(launch, rank_loads_model);
}

/* Some cards spin at half their power, and others' work hides a spin. So readings that could be one
 * count as one where something else speaks for it. */
static void find_hidden_spinning(Launch *launch)
{
    bool one_has_stopped = count_ranks(launch, has_stopped);
    EACH_RANK (rank, launch)
        if (works(rank) && rank_could_spin(rank) && (one_has_stopped || rank_awaits_peers(rank)))
            rank->work = GPU_SPINNING;
}

Stall stall_assess(Launch *launch)
{
    find_hidden_spinning(launch);
    launch_clear_suspects(launch);
    if (count_ranks(launch, works))
        return some_work_alone(launch) || some_still_load(launch) ? STALL_UNEVEN : STALL_NONE;
    if (count_ranks(launch, is_unread))
        return STALL_UNKNOWN;
    if (count_ranks(launch, awaits_requests))
        return STALL_SERVING;
    if (!find_suspects(launch))
        return STALL_IDLE;

    if (something_goes_on(launch))
        return STALL_BUSY;
    if (count_ranks(launch, lacks_activity))
        return STALL_UNKNOWN;
    if (launch_count_suspects(launch))
        return STALL_STUCK;
    if (launch_is_partial(launch))
        return STALL_PARTIAL;
    return launch->count == 1 && !rank_has_stacks(launch->ranks) ? STALL_KERNEL : STALL_STUCK;
}
