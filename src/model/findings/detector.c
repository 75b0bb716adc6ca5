#include "model/findings/rules.h"

#include "model/commands/roles.h"
#include "model/snapshot/wording.h"

#include <stdarg.h>
#include <stdio.h>

#define SHORTEST_WINDOW 2.0 /* seconds */
#define LONGEST_STALL 30.0  /* seconds without readings that a condition outlasts */

Condition *detector_condition_of(Detector *detector, Key subject, const Gpu *gpu)
{
    size_t position = index_find(&detector->index, subject);
    if (position == INDEX_NONE) {
        Condition fresh = {subject, .from_outset = !detector->rounds, .since = detector->now,
                           .sm = NAN, .power = NAN};
        position = detector->conditions.count;
        if (!ARRAY_ADD(detector->conditions, fresh))
            return NULL;
        index_add(&detector->index, subject, position);
    }
    Condition *condition = &detector->conditions.items[position];
    condition->seen = true;
    condition->seen_at = detector->now;
    condition->gpu = gpu ? value_int(gpu->index) : -1;
    return condition;
}

Condition *detector_condition(Detector *detector, FindingKind kind, const Gpu *gpu,
                              const Process *process)
{
    struct {
        ProcessKey row;
        int64_t kind;
    } subject = {process ? process_key(process) : (ProcessKey){.pid = -1}, kind};
    subject.row.gpu = gpu ? value_int(gpu->index) : -1;
    return detector_condition_of(detector, KEY(subject), gpu);
}

bool detector_persists(const Detector *detector, const Condition *condition, double seconds)
{
    return detector->reports_at_once || condition->from_outset ||
           detector->now - condition->since >= seconds;
}

double detector_wait_seconds(const Detector *detector, double seconds)
{
    return detector->window < SHORTEST_WINDOW ? INFINITY : MIN(seconds, 0.9 * detector->window);
}

static Finding describe_subject(const Snapshot *snapshot, const Report *report)
{
    Finding finding = {
        .kind = value_number(report->kind),
        .host = snapshot_host_of(snapshot, report->gpu ? report->gpu->host : report->host),
        .rank = report->rank,
        .suspects = report->suspects,
        .job_id = report->job_id,
        .rank_count = report->rank_count,
    };
    if (report->gpu) {
        finding.gpu = report->gpu->index;
        finding.gpu_uuid = report->gpu->uuid;
    }
    if (report->process) {
        finding.pid = report->process->pid;
        finding.job_id = report->process->job_id;
        finding.rank = report->process->rank;
    }
    return finding;
}

void report_on_launch(Report *report, const Process *member)
{
    report->job_id = member->job_id;
    report->is_about_launch = process_is_in_launch(member);
    report->part = report->is_about_launch ? value_text_or(member->job_step, "") : NULL;
}

void detector_report(Detector *detector, Snapshot *snapshot, Report report, const char *format, ...)
{
    char message[SNAPSHOT_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    Finding finding = describe_subject(snapshot, &report);
    Finding lasting = report.is_about_launch
                          ? (Finding){finding.kind, .host = finding.host, .job_id = finding.job_id}
                          : finding;
    finding.id =
        snapshot_text(snapshot, span_of(finding_id(&lasting, report.part ? report.part : "").text));
    Condition *condition = detector_condition_of(detector, KEY(finding_key(&finding)), report.gpu);
    double began_at = condition && condition->began_at > 0
                          ? condition->began_at
                          : MAX(snapshot->time - report.seconds, 0);
    if (condition)
        condition->began_at = began_at;

    const KindFacts *kind = kind_facts(report.kind);
    finding.message = snapshot_text(snapshot, span_of(message));
    if (finding_names_subject(&finding)) {
        finding.predicate = finding.message;
        finding_word(snapshot, &finding, report.process);
    }
    finding.severity = value_number(MAX(kind->gravest, report.at_most));
    finding.since = value_number(began_at);
    finding.cure = value_text(report.cure ? report.cure : kind->cure);
    if (value_known(finding.message))
        ARRAY_ADD(snapshot->findings, finding);
}

/* Each on the GPU where it holds most. */
static void list_lone_processes(const Snapshot *snapshot, JobMembers *lone)
{
    Index positions = {0};
    lone->count = 0;
    ARRAY_EACH (process, snapshot->processes) {
        if (process_is_in_launch(process) || !value_true(process->resolved) ||
            !process_is_job(process))
            continue;
        JobMember member = {process, process->gpu_memory_bytes, process->sm_percent};
        size_t known = index_find(&positions, KEY(process_key(process)));
        if (known == INDEX_NONE && ARRAY_ADD(*lone, member))
            index_add(&positions, KEY(process_key(process)), lone->count - 1);
        else if (known < lone->count && value_or_nan(member.gpu_memory_bytes) >
                                            value_or_nan(lone->items[known].gpu_memory_bytes))
            lone->items[known] = member;
    }
    index_free(&positions);
}

/* `paused` is NULL where only the rules that compare ranks are wanted. */
static void check_launches(Detector *detector, Snapshot *snapshot, Index *paused)
{
    JobMembers members = {0};
    job_members(snapshot, &members);
    ARRAY_KEEP(member, members, process_is_one_of_many(member->lead));
    members_keep_main_gpus(&members);
    for (size_t first = 0, count; first < members.count; first += count) {
        const JobMember *ranks = members.items + first;
        count = members_in_launch(&members, first);
        Symptoms explained = rules_check_progress(detector, snapshot, ranks, count);
        rules_check_stragglers(detector, snapshot, ranks, count, explained);
        if (paused)
            rules_check_sharing(detector, snapshot, ranks, count);
        if (paused && explained.hides_idleness)
            index_add(paused, KEY(process_launch_key(ranks->lead)), 0);
    }
    ARRAY_FREE(members);
}

static void check_lone_processes(Detector *detector, Snapshot *snapshot)
{
    JobMembers members = {0};
    list_lone_processes(snapshot, &members);
    ARRAY_EACH (lone, members)
        rules_check_progress(detector, snapshot, lone, 1);
    ARRAY_FREE(members);
}

static void begin_round(Detector *detector, Snapshot *snapshot)
{
    detector->interval = detector->rounds ? MAX(snapshot->uptime - detector->now, 0) : 0;
    detector->elapsed = MIN(detector->interval, DETECTOR_LONGEST_STEP);
    detector->now = snapshot->uptime;
    ARRAY_EACH (condition, detector->conditions)
        condition->seen = false;
    snapshot->findings.count = 0;
    signs_index_build(&detector->signs, snapshot);
}

/* Stale readings do not show that a condition has ended, so a brief stall leaves its clock. */
static bool may_still_hold(const Detector *detector, const Snapshot *snapshot,
                           const Condition *condition)
{
    if (condition->seen)
        return true;
    const Gpu *gpu =
        condition->gpu < 0 ? NULL : snapshot_gpu(snapshot, value_number(condition->gpu));
    bool is_stale = value_int(snapshot->host.state) == HOST_STALE ||
                    (gpu && value_int(gpu->state) == GPU_STALE);
    return is_stale && detector->now - condition->seen_at <= LONGEST_STALL;
}

static void end_round(Detector *detector, Snapshot *snapshot)
{
    findings_settle(snapshot);
    ARRAY_KEEP(condition, detector->conditions, may_still_hold(detector, snapshot, condition));
    if (detector->conditions.count != detector->index.count)
        INDEX_ARRAY(&detector->index, condition, detector->conditions, condition->subject);
    detector->rounds++;
}

void detector_examine(Detector *detector, Snapshot *snapshot)
{
    begin_round(detector, snapshot);
    jobs_derive(snapshot);
    rules_check_host(detector, snapshot);
    ARRAY_EACH (gpu, snapshot->gpus) {
        rules_check_faults(detector, snapshot, gpu);
        rules_check_throttling(detector, snapshot, gpu);
        rules_check_memory(detector, snapshot, gpu);
    }
    rules_check_links(detector, snapshot);
    rules_check_memory_growth(detector, snapshot);
    check_lone_processes(detector, snapshot);
    Index paused = {0};
    check_launches(detector, snapshot, &paused);
    rules_check_idle_holders(detector, snapshot, &paused);
    index_free(&paused);
    rules_check_allocations(detector, snapshot);
    end_round(detector, snapshot);
}

void detector_examine_launches(Detector *detector, Snapshot *snapshot)
{
    begin_round(detector, snapshot);
    check_launches(detector, snapshot, NULL);
    end_round(detector, snapshot);
}

void detector_examine_progress(Detector *detector, Snapshot *snapshot)
{
    begin_round(detector, snapshot);
    rules_check_memory_growth(detector, snapshot);
    check_lone_processes(detector, snapshot);
    check_launches(detector, snapshot, NULL);
    end_round(detector, snapshot);
}

void detector_free(Detector *detector)
{
    signs_index_free(&detector->signs);
    ARRAY_FREE(detector->conditions);
    index_free(&detector->index);
}
