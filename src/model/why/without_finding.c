#include "model/why/without_finding.h"

#include "model/commands/roles.h"
#include "model/jobs/job_name.h"
#include "model/snapshot/lookup.h"

#define WELL_USED_PERCENT 50
#define OTHERS_PERCENT 10
#define WATCH_LONGER "If it stays so, ask again with a longer --window."
#define AWAIT_END                                                                                  \
    "It counts as hung after 10 minutes of this, which the live view or --window 11m can tell."

static bool lacks_whole_list(const RankSigns *rank)
{
    return rank->work == GPU_WORK_UNKNOWN && rank->gpu && gpu_lists_in_part(rank->gpu) &&
           value_known(rank->gpu->util_percent);
}

/* The first phase that any rank is in, as a verb; or NULL. */
static const char *word_phase(const Launch *launch)
{
    static const char *const words[] = {
        [ACTIVITY_CHECKPOINT] = "saving or loading a checkpoint",
        [ACTIVITY_VALIDATION] = "validating",
        [ACTIVITY_COMPILING] = "compiling",
        [ACTIVITY_STARTING] = "starting up",
    };
    EACH_RANK (rank, launch)
        if (rank_is_in_phase(rank) && !rank_loads_model(rank))
            return words[rank->recent.activity];
    return NULL;
}

/* What goes on while no GPU works; or NULL. */
static const char *word_other_work(const Launch *launch)
{
    const char *words = NULL;
    EACH_RANK (rank, launch) {
        if (rank_loads_model(rank))
            return "taking GPU memory, as when a model is loaded";
        if (rank_shows_progress(rank))
            return rank->recent.children_cpu > rank->recent.cpu ? "computing in child processes"
                                                                : "reading or writing";
        if (rank_uses_cpu(rank) && (rank->is_suspect || !launch_count_suspects(launch)))
            words = "busy on the CPU";
        if (value_int(rank->process->state) == STATE_BLOCKED)
            words = "blocked in the kernel, as on storage";
        if (value_int(rank->process->state) == STATE_STOPPED)
            words = "stopped by a signal or a debugger";
    }
    return words;
}

static bool can_tell_spinning(const Launch *launch)
{
    EACH_RANK (rank, launch)
        if (rank_could_spin(rank) && !(rank_has_stacks(rank) && !rank_stays(rank)))
            return false;
    return true;
}

static Outcome word_work(Buffer *out, const Followed *followed, const Launch *launch)
{
    double busy = value_or_nan(mean_or(followed->sm, (Value){0}));
    double with_others = value_or_nan(mean_or(followed->gpu_busy, (Value){0}));
    const char *gpus = launch->count > 1 ? "GPUs" : "GPU";
    const Process *first = launch->ranks->process;
    bool is_by_design = process_is_server(first) || launch_is_pipeline(launch) ||
                        value_or_nan(first->encoder_percent) > 0 ||
                        value_or_nan(first->decoder_percent) > 0;
    if (busy < WELL_USED_PERCENT && !(with_others >= WELL_USED_PERCENT) && !is_by_design) {
        buffer_printf(out,
                      "uses its %s only %.0f%% of the time, and neither its input nor a lack of "
                      "CPU was seen to be the cause",
                      gpus, busy);
        return OUTCOME_UNKNOWN;
    }
    buffer_printf(out, "looks healthy: it works on its %s %.0f%% of the time", gpus, busy);
    const Gpu *gpu = launch->ranks->gpu;
    if (with_others - busy >= OTHERS_PERCENT)
        buffer_printf(out, ", or %.0f%% with others' work", with_others);
    else if (launch->ranks->work == GPU_WORKING && value_known(gpu->power_watts))
        buffer_printf(out, ", %sat %.0f W", launch->count > 1 ? "the first " : "",
                      gpu->power_watts.number);
    buffer_add_text(out, ", and no stall, lack of CPU or climbing memory was seen");
    return OUTCOME_HEALTHY;
}

static Outcome word_pause(Buffer *out, Stall stall, const Launch *launch)
{
    const char *phase = word_phase(launch);
    const char *work = word_other_work(launch);
    const char *pause =
        stall == STALL_UNEVEN ? "some of its ranks wait" : "its GPU work has paused";
    if (phase) {
        bool moves = work || stall == STALL_UNEVEN;
        buffer_printf(out,
                      moves ? "looks healthy: %s while it is %s"
                            : "shows no progress: %s, and its stack says that it is %s",
                      pause, phase);
        return moves ? OUTCOME_HEALTHY : OUTCOME_UNKNOWN;
    }
    if (stall == STALL_UNEVEN)
        buffer_add_text(
            out, "works on some of its GPUs alone, as in validation or when a rank finishes early");
    else if (stall == STALL_PARTIAL)
        buffer_add_text(out,
                        "waits with each rank that is on a GPU here, perhaps for one that is not");
    else if (stall == STALL_KERNEL)
        buffer_add_text(out, "is in a kernel all the time, at idle power and with no memory "
                             "traffic, so it may be waiting");
    else if (work)
        buffer_printf(out, "does no GPU work now, and is %s", work);
    else if (stall == STALL_IDLE)
        buffer_add_text(
            out, "runs no kernels and uses no CPU, and waits for no other rank that can be seen");
    else
        buffer_add_text(out, "is at a standstill just now");
    return OUTCOME_UNKNOWN;
}

/* An event loop awaits requests or something that never comes, and looks the same. */
static Outcome word_serving(Buffer *out, const Launch *launch)
{
    const RankSigns *head = launch->ranks;
    bool is_sure =
        process_is_server(head->process) || rank_activity(head) == ACTIVITY_AWAITING_WORK;
    buffer_add_text(
        out,
        is_sure
            ? "looks healthy: it is idle while it awaits requests or a user"
            : "does no GPU work while it awaits an event or a key, as a server or a prompt would");
    return is_sure ? OUTCOME_HEALTHY : OUTCOME_UNKNOWN;
}

static void word_ranks_out_of_view(Buffer *out, const Snapshot *snapshot, const Launch *launch)
{
    Numbers absent = {0};
    ARRAY_EACH (row, snapshot->absent_ranks)
        if (value_known(row->rank) && launch_has_process(launch, row->host, row->peer_pid))
            ARRAY_ADD(absent, value_int(row->rank));
    numbers_settle(&absent);
    if (absent.count) {
        buffer_add_text(out, " No GPU has ");
        numbers_word(out, "rank", &absent);
        buffer_add_char(out, '.');
    }
    int size = value_int(launch->ranks->process->world_size);
    if (size > (int)(launch->count + absent.count))
        buffer_printf(out, " Only %zu of its %d ranks %s in view; --hosts shows the others.",
                      launch->count, size, launch->count == 1 ? "is" : "are");
    ARRAY_FREE(absent);
}

void explain_without_finding(const Inquiry *inquiry, const Followed *followed,
                             Explanation *explanation)
{
    Buffer *out = &explanation->message;
    const Launch launch = {followed->ranks.items, followed->ranks.count};
    Stall stall = followed->stall;
    explanation->outcome = OUTCOME_UNKNOWN;
    if (text_starts_with(followed->id, LONE_JOB_PREFIX))
        buffer_printf(out, "process %s ", followed->id + strlen(LONE_JOB_PREFIX));
    else
        buffer_printf(out, "%s ", followed->id);
    if (!launch.count) {
        buffer_add_text(out, "has left the GPUs while it was watched.");
        buffer_add_text(&explanation->cure,
                        "Under 'warptop run', the summary says which process left first.");
        return;
    }

    /* Work that comes in bursts may be between two of them just now. */
    bool mostly_works = value_or_nan(mean_or(followed->working, (Value){0})) >= WELL_USED_PERCENT;
    if (stall == STALL_NONE && !can_tell_spinning(&launch)) {
        explanation->is_waiting = true;
        buffer_add_text(out, "is always in a kernel, but neither power nor memory traffic shows "
                             "whether it works or waits");
    } else if (stall == STALL_NONE || (mostly_works && !stall_has_waiters(stall))) {
        explanation->outcome = word_work(out, followed, &launch);
    } else if (stall == STALL_SERVING) {
        explanation->outcome = word_serving(out, &launch);
    } else if (stall == STALL_UNKNOWN && lacks_whole_list(launch.ranks)) {
        const Gpu *gpu = launch.ranks->gpu;
        buffer_printf(out,
                      "is on GPU %d, which is %.0f%% busy, but how much of that is its own cannot "
                      "be told from a partial list of processes",
                      value_int(gpu_own_index(gpu)), gpu->util_percent.number);
        buffer_add_text(&explanation->cure,
                        "Root sees the whole list, and so whether it is alone there.");
    } else if (stall == STALL_UNKNOWN) {
        buffer_add_text(
            out, launch.ranks->work == GPU_WORK_UNKNOWN
                     ? "cannot be judged, as the driver does not say how busy it keeps its GPU"
                     : "cannot be judged, as what its processes do off the GPU is not known");
    } else {
        explanation->outcome = word_pause(out, stall, &launch);
    }
    buffer_add_char(out, '.');
    word_ranks_out_of_view(out, &inquiry->judged, &launch);
    if (explanation->outcome == OUTCOME_UNKNOWN && !explanation->cure.length)
        buffer_add_text(&explanation->cure, stall_has_waiters(stall) && stall != STALL_STUCK
                                                ? AWAIT_END
                                                : WATCH_LONGER);
}
