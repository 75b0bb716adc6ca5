#include "model/findings/progress.h"

#include "base/numbers.h"

/* Rates and stacks take a snapshot or two to come, so less of a short window can be asked for. */
#define WINDOW_SHARE 0.75

#define LEEWAY 0.85
#define HOLD_SECONDS 5.0

Condition *check_condition(LaunchCheck *check, FindingKind kind)
{
    Key subject = check->key;
    subject.words[COUNT_OF(subject.words) - 1] = ~(uint64_t)kind;
    return detector_condition_of(check->detector, subject, check->launch.ranks->gpu);
}

double check_wait_seconds(const LaunchCheck *check, double seconds)
{
    double whole_window = detector_wait_seconds(check->detector, seconds / WINDOW_SHARE);
    return WINDOW_SHARE * whole_window - 1e-3;
}

double check_weigh(LaunchCheck *check, FindingKind kind, bool holds)
{
    const Detector *detector = check->detector;
    Condition *condition = check_condition(check, kind);
    bool is_stale = gpu_is_stale(check->launch.ranks->gpu);
    if (!condition || (check->stall == STALL_UNKNOWN && (is_stale || !holds)))
        return 0;
    if (condition->credit == 0)
        condition->since = detector->now - detector->elapsed;
    condition->credit += holds ? detector->elapsed : -2 * detector->elapsed;
    condition->credit = CLAMP(condition->credit, 0, PROGRESS_SECONDS);
    double needed = check_wait_seconds(check, PROGRESS_SECONDS);
    condition->flagged = condition->credit >= (condition->flagged ? needed / 2 : needed);
    return condition->flagged ? detector->now - condition->since : 0;
}

double check_leeway(LaunchCheck *check, FindingKind kind)
{
    const Condition *condition = check_condition(check, kind);
    return condition && condition->flagged ? LEEWAY : 1;
}

int check_hold_verdict(LaunchCheck *check, FindingKind kind, const RankSigns *rank, int verdict)
{
    Detector *detector = check->detector;
    const Condition *whole = check_condition(check, kind);
    bool is_reported = whole && whole->flagged && detector->window > PROGRESS_SECONDS;
    Condition *own = is_reported ? detector_condition(detector, kind, NULL, rank->process) : NULL;
    if (!own)
        return verdict;
    own->waited = verdict ? 0 : own->waited + detector->interval;
    if (verdict || own->waited > HOLD_SECONDS)
        own->verdict = verdict;
    return own->verdict;
}

const RankSigns *check_first_suspect(const LaunchCheck *check)
{
    EACH_RANK (rank, &check->launch)
        if (rank->is_suspect)
            return rank;
    return NULL;
}

static Numbers list_suspects(const Launch *launch)
{
    Numbers ranks = {0};
    EACH_RANK (rank, launch)
        if (rank->is_suspect && value_known(rank->process->rank))
            ARRAY_ADD(ranks, value_int(rank->process->rank));
    return ranks;
}

void check_word_suspects(const LaunchCheck *check, Buffer *out)
{
    Numbers ranks = list_suspects(&check->launch);
    if (!process_is_one_of_many(check->launch.ranks->process))
        buffer_add_text(out, "it");
    else if (ranks.count == check->launch.count && !launch_is_partial(&check->launch))
        buffer_add_text(out, "every rank");
    else
        numbers_word(out, "rank", &ranks);
    ARRAY_FREE(ranks);
}

Report check_report(LaunchCheck *check, FindingKind kind, double seconds)
{
    const Launch *launch = &check->launch;
    const Process *first = launch->ranks->process;
    Report report = {kind, .host = first->host, .seconds = seconds};
    report_on_launch(&report, first);
    Numbers ranks = list_suspects(launch);
    Buffer text = {0};
    numbers_write(&text, &ranks);
    if (ranks.count)
        report.suspects = snapshot_text(check->snapshot, span_of(buffer_text(&text)));

    const RankSigns *subject = !process_is_in_launch(first)  ? launch->ranks
                               : ranks.count < launch->count ? check_first_suspect(check)
                                                             : NULL;
    if (subject) {
        report.process = subject->process;
        report.gpu = subject->gpu;
    }
    buffer_free(&text);
    ARRAY_FREE(ranks);
    return report;
}

/* As most launches are, most of the time. No rule then has anything to say or to remember. */
static bool is_plainly_well(const LaunchCheck *check)
{
    EACH_RANK (rank, &check->launch)
        if (!(rank->recent.gpu_busy >= UNDERUSED_PERCENT / LEEWAY))
            return false;
    return check->stall == STALL_NONE && !check->snapshot->absent_ranks.count;
}

/* A launch whose ranks wait, or do unlike work on purpose, has no stragglers or idle holders. */
static Symptoms judge(LaunchCheck *check)
{
    check->stall = stall_assess(&check->launch);
    if (is_plainly_well(check))
        return (Symptoms){.hides_uneven_work = launch_is_pipeline(&check->launch)};

    check->key = launch_key(&check->launch);
    Condition *pause = check_condition(check, FINDING_STRAGGLER);
    bool is_pausing = check->stall == STALL_UNEVEN || check->stall == STALL_SERVING ||
                      stall_has_waiters(check->stall);
    if (pause && !is_pausing && check->stall != STALL_UNKNOWN)
        pause->since = check->detector->now;
    bool is_excused =
        is_pausing && pause && check->detector->now - pause->since < LONG_PAUSE_SECONDS;

    bool is_explained = rules_check_missing_ranks(check) || rules_check_starvation(check) ||
                        rules_check_hang(check) || rules_check_input(check);
    return (Symptoms){.hides_uneven_work =
                          is_explained || is_excused || launch_is_pipeline(&check->launch),
                      .hides_idleness = is_excused && check->stall != STALL_SERVING};
}

Symptoms rules_check_progress(Detector *detector, Snapshot *snapshot, const JobMember *members,
                              size_t count)
{
    LaunchCheck check = {detector, snapshot, {calloc(count, sizeof(RankSigns))}};
    for (size_t i = 0; check.launch.ranks && i < count; i++) {
        const Gpu *gpu = snapshot_gpu(snapshot, members[i].lead->gpu);
        Condition *condition =
            detector_condition(detector, FINDING_INPUT_BOUND, gpu, members[i].lead);
        if (!condition)
            break;
        if (condition->since == detector->now)
            condition->levels = levels_unknown();
        check.launch.ranks[check.launch.count++] = signs_observe(
            &condition->levels, snapshot, &detector->signs, &members[i], detector->elapsed);
    }
    Symptoms symptoms = check.launch.count == count ? judge(&check) : (Symptoms){0};
    if (detector->observer && check.launch.count == count) {
        stall_assess(&check.launch); /* the rules have marked suspects of their own */
        detector->observer(detector->observer_context, &check.launch, check.stall);
    }
    free(check.launch.ranks);
    return symptoms;
}
