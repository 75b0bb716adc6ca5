#include "model/findings/rules.h"

#include "model/snapshot/wording.h"
#include <stdarg.h>
#include <stdio.h>

#define SHORTEST_WINDOW 2.0 /* seconds */
#define LONGEST_STALL 30.0  /* seconds without readings that a condition outlasts */

static Condition *find_condition(Detector *detector, Key subject, const Gpu *gpu)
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
    return find_condition(detector, KEY(subject), gpu);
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
        .host =
            snapshot_host_of(snapshot, report->gpu ? report->gpu->host : value_unknown(VALUE_NONE)),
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

void detector_report(Detector *detector, Snapshot *snapshot, Report report, const char *format, ...)
{
    char message[SNAPSHOT_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    Finding finding = describe_subject(snapshot, &report);
    finding.id =
        snapshot_text(snapshot, span_of(finding_id(&finding, report.part ? report.part : "").text));
    Condition *condition = find_condition(detector, KEY(finding_key(&finding)), report.gpu);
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

/* Leaves one member per rank: that on the GPU where it holds most, as many keep a context on GPU 0.
 */
static void keep_main_gpus(JobMembers *members)
{
    size_t count = 0;
    ARRAY_EACH (member, *members) {
        if (!value_known(member->lead->rank))
            continue;
        JobMember *last = count ? &members->items[count - 1] : NULL;
        if (!last || !value_same_number(last->lead->rank, member->lead->rank) ||
            !process_same_launch(last->lead, member->lead))
            members->items[count++] = *member;
        else if (!(value_or_nan(member->gpu_memory_bytes) < value_or_nan(last->gpu_memory_bytes)))
            *last = *member;
    }
    members->count = count;
}

static void check_launches(Detector *detector, Snapshot *snapshot, bool only_stragglers)
{
    JobMembers ranks = {0};
    job_members(snapshot, &ranks);
    keep_main_gpus(&ranks);
    for (size_t first = 0, end = 0; first < ranks.count; first = end) {
        while (end < ranks.count &&
               process_same_launch(ranks.items[first].lead, ranks.items[end].lead))
            end++;
        if (!only_stragglers)
            rules_check_sharing(detector, snapshot, ranks.items + first, end - first);
        rules_check_stragglers(detector, snapshot, ranks.items + first, end - first);
    }
    ARRAY_FREE(ranks);
}

static void begin_round(Detector *detector, Snapshot *snapshot)
{
    detector->elapsed =
        detector->rounds ? CLAMP(snapshot->uptime - detector->now, 0, DETECTOR_LONGEST_STEP) : 0;
    detector->now = snapshot->uptime;
    ARRAY_EACH (condition, detector->conditions)
        condition->seen = false;
    snapshot->findings.count = 0;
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
    rules_check_idle_holders(detector, snapshot);
    check_launches(detector, snapshot, false);
    end_round(detector, snapshot);
}

void detector_examine_stragglers(Detector *detector, Snapshot *snapshot)
{
    begin_round(detector, snapshot);
    check_launches(detector, snapshot, true);
    end_round(detector, snapshot);
}

void detector_free(Detector *detector)
{
    ARRAY_FREE(detector->conditions);
    index_free(&detector->index);
}
