#include "model/why/explanation.h"

#include "model/findings/kinds.h"
#include "model/jobs/job_name.h"
#include "model/snapshot/lookup.h"
#include "model/why/without_finding.h"

void place_word_line(Buffer *out, const Stack *place)
{
    Span file = span_basename(span_of(value_text_or(place->file, "")));
    if (value_known(place->line))
        buffer_printf(out, "%.*s:%d", (int)file.length, file.start, value_int(place->line));
    else
        buffer_add_text(out, value_text_or(place->function, value_text_or(place->call, "?")));
}

static bool is_about(const Snapshot *snapshot, const Finding *finding, const Process *process)
{
    bool is_on_host =
        key_value(snapshot_host_of(snapshot, process->host)) == key_value(finding->host);
    if (kind_facts(value_int(finding->kind))->topic == ABOUT_HARDWARE)
        return value_known(finding->gpu) ? value_same_number(finding->gpu, process->gpu)
                                         : is_on_host;
    if (value_known(finding->pid))
        return is_on_host && value_same_number(finding->pid, process->pid);
    return is_on_host && process_is_one_of_many(process) &&
           value_same_text(finding->job_id, process->job_id);
}

static bool concerns(const Snapshot *snapshot, const Finding *finding, const Followed *followed)
{
    ARRAY_EACH (rank, followed->ranks)
        if (is_about(snapshot, finding, rank->process))
            return true;
    return false;
}

/* A notice is often normal, but that a GPU waits for the CPU is just what was asked. */
static bool explains(const Finding *finding)
{
    return finding_warns(finding) || value_int(finding->kind) == FINDING_INPUT_BOUND;
}

static void take_findings(const Snapshot *snapshot, const Followed *followed,
                          Explanation *explanation)
{
    ARRAY_EACH (finding, snapshot->findings)
        if (explains(finding) && concerns(snapshot, finding, followed))
            ARRAY_ADD(explanation->findings, *finding);
    const Finding *first = explanation->findings.items;
    if (!explanation->findings.count)
        return;
    explanation->outcome = OUTCOME_FINDING;
    buffer_printf(&explanation->message, "%s.", first->message.text);
    buffer_printf(&explanation->cure, "%s.", value_text_or(first->cure, ""));
    numbers_parse(&explanation->suspects, value_text_or(first->suspects, ""));
}

static void group_ranks(const Inquiry *inquiry, const Followed *followed, Explanation *explanation)
{
    Index suspects = {0};
    Index pids = {0};
    ProcessList absent = {0};
    ARRAY(Placed) placed = {0};
    INDEX_ARRAY(&suspects, rank, explanation->suspects, KEY(*rank));
    ARRAY_EACH (rank, followed->ranks) {
        bool is_suspect =
            followed->ranks.count == 1 || index_has(&suspects, KEY(value_int(rank->process->rank)));
        bool polls = stall_has_waiters(followed->stall) && !rank->is_suspect;
        ARRAY_ADD(placed, (Placed){rank->process, rank->work == GPU_SPINNING || polls, is_suspect});
        index_add(&pids, pid_key(rank->process->host, rank->process->pid), 0);
    }
    ARRAY_EACH (row, inquiry->judged.absent_ranks)
        if (value_true(row->running) && index_has(&pids, pid_key(row->host, row->peer_pid)))
            ARRAY_ADD(absent, (Process){.pid = row->pid, .rank = row->rank, .host = row->host});
    ARRAY_EACH (process, absent)
        ARRAY_ADD(placed, (Placed){process, .is_suspect = index_has(
                                                &suspects, KEY(value_int(process->rank)))});

    places_group(&inquiry->places, placed.items, placed.count, &explanation->groups);
    ARRAY_FREE(placed);
    ARRAY_FREE(absent);
    index_free(&pids);
    index_free(&suspects);
}

static bool has_place(const PlaceGroup *group)
{
    return value_known(group->place.function) || value_known(group->place.call);
}

static const PlaceGroup *find_culprit(const Explanation *explanation, int kind)
{
    const PlaceGroup *found = NULL;
    ARRAY_EACH (group, explanation->groups) {
        bool loads = value_int(group->place.activity) == ACTIVITY_LOADING;
        if (group->has_suspect && has_place(group) &&
            (!found || (kind == FINDING_INPUT_BOUND && loads &&
                        value_int(found->place.activity) != ACTIVITY_LOADING)))
            found = group;
    }
    return found;
}

static void word_where(Buffer *out, const PlaceGroup *group)
{
    if (group->ranks.count)
        numbers_word(out, " Rank", &group->ranks);
    else
        buffer_add_text(out, " It");
    buffer_add_text(out, group->ranks.count > 1 ? " are at " : " is at ");
    place_word_line(out, &group->place);
    buffer_add_char(out, '.');
}

static const PlaceGroup *find_busy_worker(const PlaceGroup *group)
{
    const PlaceGroup *first = group && group->children.count ? group->children.items : NULL;
    return first && has_place(first) && !place_group_is_idle(first) ? first : NULL;
}

static const char *advise_on_hang(const Explanation *explanation)
{
    ARRAY_EACH (group, explanation->groups) {
        int activity = value_int(group->place.activity);
        if (!group->has_suspect || activity == ACTIVITY_COLLECTIVE || activity == ACTIVITY_MESSAGE)
            continue;
        int state = value_int(group->place.state);
        return state == STATE_STOPPED   ? "Let it go on with 'kill -CONT', or detach its debugger."
               : state == STATE_RUNNING ? "Find out why it does not get past that."
                                        : "Find out what it waits for.";
    }
    return "Check that every rank makes the same collective calls in the same order, and then the "
           "network.";
}

/* Findings are sent and served, so they name no files. Here the line is added. */
static void point_at_code(Explanation *explanation)
{
    const Finding *finding = explanation->findings.items;
    int kind = value_int(finding->kind);
    if (kind != FINDING_HANG && kind != FINDING_INPUT_BOUND)
        return;
    const PlaceGroup *culprit = find_culprit(explanation, kind);
    const PlaceGroup *worker = find_busy_worker(culprit);
    if (culprit)
        word_where(&explanation->message, culprit);
    else if (kind == FINDING_HANG && explanation->groups.count > 1 &&
             has_place(explanation->groups.items))
        buffer_printf(&explanation->message, " They are at %zu different places.",
                      explanation->groups.count);

    Buffer *cure = &explanation->cure;
    buffer_clear(cure);
    if (worker) {
        buffer_add_text(cure, "Look at ");
        place_word_line(cure, &worker->place);
        buffer_printf(cure, ", where a worker is %s.", place_group_doing(worker));
    }
    if (kind == FINDING_INPUT_BOUND)
        buffer_printf(cure, "%s%s.", worker ? " " : "", value_text_or(finding->cure, ""));
    else if (!worker)
        buffer_add_text(cure, advise_on_hang(explanation));
}

/* Says how to get the stacks that would tell more. */
static void add_cure_for_stacks(Explanation *explanation)
{
    ARRAY_EACH (group, explanation->groups) {
        if (value_known(group->place.unread_cure)) {
            buffer_printf(&explanation->cure, "%s%s.", explanation->cure.length ? " " : "",
                          group->place.unread_cure.text);
            return;
        }
    }
}

/* Without a finding, the cure so far is to watch for longer, which a known loss makes needless. */
static void add_trace(const Inquiry *inquiry, const Followed *followed, Explanation *explanation)
{
    const Launch launch = {followed->ranks.items, followed->ranks.count};
    LaunchTrace *trace = &explanation->trace;
    Losses *losses = &explanation->losses;
    *trace = trace_window_measure(&inquiry->traces, &launch);
    *losses = losses_find(trace, &launch, &explanation->findings);
    if (losses_exist(losses) && explanation->outcome != OUTCOME_FINDING)
        buffer_clear(&explanation->cure);
    losses_word(&explanation->message, losses, trace, explanation->outcome == OUTCOME_HEALTHY);
    losses_word_cures(&explanation->cure, losses, trace, &launch);
}

static void explain_launch(const Inquiry *inquiry, const Followed *followed,
                           Explanation *explanation)
{
    text_copy(explanation->id, sizeof explanation->id, followed->id);
    explanation->is_waiting = stall_has_waiters(followed->stall);
    take_findings(&inquiry->judged, followed, explanation);
    group_ranks(inquiry, followed, explanation);
    if (explanation->outcome == OUTCOME_FINDING)
        point_at_code(explanation);
    else
        explain_without_finding(inquiry, followed, explanation);
    add_trace(inquiry, followed, explanation);
}

/* It may be starting, or stuck before it has reached its GPU. */
static void explain_off_gpu(const Inquiry *inquiry, int pid, Explanation *explanation)
{
    const Process process = {.pid = value_number(pid)};
    bool is_hidden = value_or_nan(inquiry->judged.host.unresolved_count) > 0 ||
                     !snapshot_answers(&inquiry->judged);
    text_format(explanation->id, sizeof explanation->id, LONE_JOB_PREFIX "%d", pid);
    explanation->outcome = OUTCOME_UNKNOWN;
    const Process *listed = snapshot_process(&inquiry->judged, process.pid);
    if (listed && process_uses_gpu(listed)) {
        buffer_printf(&explanation->message,
                      "Process %d is a desktop's program or a service, and no job.", pid);
        return;
    }
    buffer_printf(
        &explanation->message,
        is_hidden
            ? "Process %d's tree is not seen on a GPU, but not all GPU processes can be named."
            : "Process %d and its descendants have been on no GPU.",
        pid);
    buffer_add_text(
        &explanation->cure,
        "If it should be on one by now, 'warptop doctor' checks that the GPUs can be used.");
    places_group(&inquiry->places, &(Placed){&process, .is_suspect = true}, 1,
                 &explanation->groups);
}

static int unwell_first(const void *first, const void *second)
{
    const Explanation *a = first;
    const Explanation *b = second;
    int order = COMPARE(b->outcome, a->outcome);
    if (!order && a->outcome == OUTCOME_FINDING)
        order = COMPARE(value_int(a->findings.items->kind), value_int(b->findings.items->kind));
    return order ? order : strverscmp(a->id, b->id);
}

void inquiry_explain(const Inquiry *inquiry, Explanations *explanations)
{
    ARRAY_EACH (followed, inquiry->followed)
        if (ARRAY_PUSH(*explanations))
            explain_launch(inquiry, followed, &explanations->items[explanations->count - 1]);
    if (!inquiry->followed.count && inquiry->pids)
        ARRAY_EACH (pid, *inquiry->pids)
            if (ARRAY_PUSH(*explanations))
                explain_off_gpu(inquiry, *pid, &explanations->items[explanations->count - 1]);
    ARRAY_EACH (explanation, *explanations)
        if (explanation->outcome != OUTCOME_HEALTHY)
            add_cure_for_stacks(explanation);
    ARRAY_SORT(*explanations, unwell_first);
}

const char *explanation_verdict(const Explanation *explanation)
{
    if (explanation->outcome == OUTCOME_FINDING)
        return unit_choice_name(UNIT_FINDING_KIND, value_int(explanation->findings.items->kind));
    return explanation->outcome == OUTCOME_HEALTHY ? "healthy" : "unknown";
}

void explanations_free(Explanations *explanations)
{
    ARRAY_EACH (explanation, *explanations) {
        buffer_free(&explanation->message);
        buffer_free(&explanation->cure);
        ARRAY_FREE(explanation->findings);
        ARRAY_FREE(explanation->suspects);
        place_groups_free(&explanation->groups);
        launch_trace_free(&explanation->trace);
        losses_free(&explanation->losses);
    }
    ARRAY_FREE(*explanations);
}
