/* The rule about a launch that has stopped making progress. */
#include "model/findings/progress.h"

#define SURE_SECONDS 60.0 /* before which it is a suspicion */

static const char *word_state(const RankSigns *rank, bool is_one)
{
    const Process *process = rank->process;
    if (value_int(process->state) == STATE_STOPPED)
        return is_one ? "is stopped" : "are stopped";
    if (value_int(process->state) == STATE_BLOCKED)
        return is_one ? "is blocked in the kernel" : "are blocked in the kernel";
    if (rank_activity(rank) == ACTIVITY_DEBUGGER)
        return is_one ? "is in a debugger" : "are in a debugger";
    if (rank_activity(rank) == ACTIVITY_LOADING)
        return is_one ? "waits for data" : "wait for data";
    if (rank_awaits_peers(rank))
        return is_one ? "is at another point" : "are at another point";
    if (rank_uses_cpu(rank) || rank_shows_progress(rank))
        return is_one ? "is busy off the GPU" : "are busy off the GPU";
    return is_one ? "is asleep" : "are asleep";
}

static const RankSigns *find_waiter(const Launch *launch)
{
    EACH_RANK (rank, launch)
        if (!rank->is_suspect)
            return rank;
    return NULL;
}

static void word_waiting(Buffer *out, const RankSigns *waiter, bool is_one)
{
    if (waiter->work == GPU_SPINNING &&
        (gpu_shows_work(waiter->gpu) || !value_known(waiter->gpu->power_watts) ||
         !value_known(waiter->gpu->memory_bus_percent)))
        buffer_printf(out, "seem%s to spin on the GPU", is_one ? "s" : "");
    else if (waiter->work == GPU_SPINNING)
        buffer_printf(out, "spin%s at %.0f W with no memory traffic", is_one ? "s" : "",
                      waiter->gpu->power_watts.number);
    else
        buffer_printf(out, "%s%s %s", rank_awaits_peers(waiter) ? "wait" : "poll",
                      is_one ? "s" : "",
                      rank_awaits_peers(waiter) ? "for a collective or a message" : "on the CPU");
}

static void word_evidence(Buffer *out, const LaunchCheck *check)
{
    const Launch *launch = &check->launch;
    const RankSigns *suspect = check_first_suspect(check);
    const RankSigns *waiter = find_waiter(launch);
    size_t suspects = launch_count_suspects(launch);
    bool is_one = launch->count - suspects == 1;
    if (suspect) {
        check_word_suspects(check, out);
        buffer_printf(
            out, " %s",
            word_state(suspect, suspects == 1 || (!waiter && !launch_is_partial(launch))));
    }
    if (suspect && waiter)
        buffer_add_text(out, is_one ? " while the other " : " while the others ");
    else if (waiter && is_one)
        buffer_add_text(out, launch_is_partial(launch) ? "its one rank here " : "it ");
    else if (waiter && launch->count == 2)
        buffer_add_text(out, launch_is_partial(launch) ? "both ranks here " : "both ranks ");
    else if (waiter)
        buffer_printf(out, "all %zu ranks %s", launch->count,
                      launch_is_partial(launch) ? "here " : "");
    if (waiter)
        word_waiting(out, waiter, is_one);
}

static void report(LaunchCheck *check, double seconds)
{
    Buffer evidence = {0};
    word_evidence(&evidence, check);
    Report found = check_report(check, FINDING_HANG, seconds);
    bool is_sure = check->stall == STALL_STUCK && seconds >= SURE_SECONDS;
    found.at_most = is_sure ? SEVERITY_CRITICAL : SEVERITY_WARNING;
    detector_report(check->detector, check->snapshot, found,
                    "%s: no GPU work for at least %s, and %s",
                    is_sure ? "has hung" : "may have hung", format_elapsed_in_words(seconds).text,
                    buffer_text(&evidence));
    buffer_free(&evidence);
}

bool rules_check_hang(LaunchCheck *check)
{
    stall_assess(&check->launch);
    Stall stall = check->stall;
    Condition *condition = stall == STALL_UNKNOWN || stall_has_waiters(stall)
                               ? check_condition(check, FINDING_HANG)
                               : NULL;
    if (!condition || stall == STALL_UNKNOWN)
        return false;

    /* Once it has been stuck for the full time, only work on a GPU clears it. */
    double elapsed = check->detector->elapsed;
    condition->waited += elapsed;
    if (stall == STALL_STUCK)
        condition->credit += elapsed;
    else if (condition->credit < PROGRESS_SECONDS)
        condition->credit = 0;

    bool has_hung = condition->credit >= check_wait_seconds(check, PROGRESS_SECONDS) ||
                    condition->waited >= LONG_PAUSE_SECONDS;
    if (has_hung)
        report(check, condition->waited);
    return has_hung || stall == STALL_STUCK;
}
