/* The rule about a rank that has gone or never came, while the others of its launch go on. */
#include "base/numbers.h"
#include "model/findings/progress.h"

#define AFTER_FAILURE_SECONDS 5.0 /* in which a launcher usually ends the others too */

static bool has_failed(const AbsentRank *absent)
{
    return value_known(absent->signal) || value_int(absent->exit_code) > 0;
}

/* The others may just be finishing, if they are idle and have nobody in sight to wait for. */
static bool is_waited_for(const LaunchCheck *check, const AbsentRank *absent)
{
    bool is_quiet = check->stall == STALL_IDLE;
    bool has_waiters = stall_has_waiters(check->stall);
    EACH_RANK (rank, &check->launch) {
        is_quiet &= !rank_uses_cpu(rank) || launch_is_mpi(&check->launch);
        if (rank_shows_progress(rank) || rank_is_in_phase(rank) || isnan(rank->recent.children_cpu))
            return false;
    }
    return has_waiters ||
           (is_quiet && !value_known(absent->exit_code) && !value_true(absent->running));
}

static bool is_missing(const LaunchCheck *check, const AbsentRank *absent)
{
    bool is_yet_to_come = value_true(absent->running) && !value_known(absent->last_on_gpu_time);
    return launch_has_process(&check->launch, absent->host, absent->peer_pid) &&
           (has_failed(absent) || (!is_yet_to_come && is_waited_for(check, absent)));
}

static void word_fate(Buffer *out, const AbsentRank *absent, double now)
{
    if (value_known(absent->pid))
        buffer_printf(out, "pid %d ", value_int(absent->pid));
    if (value_known(absent->signal))
        buffer_printf(out, "was killed by signal %d", value_int(absent->signal));
    else if (value_known(absent->exit_code))
        buffer_printf(out, "exited with code %d", value_int(absent->exit_code));
    else if (value_true(absent->running))
        buffer_add_text(out, "still runs but has left its GPU");
    else
        buffer_add_text(out, value_known(absent->pid)
                                 ? "has ended"
                                 : "it was gone before warptop began to watch, or never came");
    if (value_known(absent->last_on_gpu_time))
        buffer_printf(out, ", and was last seen %s ago",
                      format_elapsed_in_words(MAX(now - absent->last_on_gpu_time.number, 0)).text);
}

/* `first` went before the others that are missing, and so is the likeliest cause. */
static void report(LaunchCheck *check, const AbsentRank *first, Numbers *ranks, double seconds)
{
    Buffer text = {0};
    launch_clear_suspects(&check->launch);
    Report found = check_report(check, FINDING_RANK_MISSING, seconds);
    found.host = first->host;
    found.rank = first->rank;
    numbers_settle(ranks);
    numbers_write(&text, ranks);
    if (ranks->count)
        found.suspects = snapshot_text(check->snapshot, span_of(buffer_text(&text)));

    buffer_clear(&text);
    if (ranks->count)
        numbers_word(&text, "rank", ranks);
    else
        buffer_printf(&text, "local rank %d", value_int(first->local_rank));
    buffer_add_text(&text, ": ");
    if (ranks->count > 1)
        buffer_printf(&text, "of rank %d, ", value_int(first->rank));
    word_fate(&text, first, check->snapshot->time);

    bool others_work = check->stall == STALL_NONE || check->stall == STALL_UNEVEN;
    found.at_most = others_work ? SEVERITY_WARNING : SEVERITY_CRITICAL;
    detector_report(check->detector, check->snapshot, found, "is missing %s; the others %s",
                    buffer_text(&text), others_work ? "work on" : "do no GPU work");
    buffer_free(&text);
}

bool rules_check_missing_ranks(LaunchCheck *check)
{
    const AbsentRank *first = NULL;
    Numbers ranks = {0};
    bool any_failed = false;
    ARRAY_EACH (absent, check->snapshot->absent_ranks) {
        if (!is_missing(check, absent))
            continue;
        any_failed |= has_failed(absent);
        if (!first ||
            value_or_nan(absent->last_on_gpu_time) < value_or_nan(first->last_on_gpu_time))
            first = absent;
        if (value_known(absent->rank))
            ARRAY_ADD(ranks, value_int(absent->rank));
    }

    Condition *condition = first || check->stall == STALL_UNKNOWN
                               ? check_condition(check, FINDING_RANK_MISSING)
                               : NULL;
    if (condition && first) {
        /* A window may end soon after a failure, which leaves no doubt. */
        bool is_short = check->detector->window <= PROGRESS_SECONDS;
        double needed = !any_failed ? check_wait_seconds(check, PROGRESS_SECONDS)
                        : is_short  ? 0
                                    : AFTER_FAILURE_SECONDS;
        condition->waited += check->detector->elapsed;
        if (condition->waited >= needed && check->stall != STALL_UNKNOWN)
            report(check, first, &ranks, condition->waited);
    }
    ARRAY_FREE(ranks);
    return first;
}
