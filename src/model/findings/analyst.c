#include "model/findings/rules.h"

#include <stdarg.h>
#include <stdio.h>

#define SHORTEST_WINDOW 2.0 /* seconds */

static uint64_t mix(uint64_t hash, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    hash = (hash ^ bits) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

static Watch *find_watch(Analyst *analyst, uint64_t subject)
{
    /* Rules ask in much the same order every round, so a search starts at the last find. */
    for (size_t tries = analyst->watches.count; tries--; analyst->cursor++) {
        analyst->cursor = analyst->cursor < analyst->watches.count ? analyst->cursor : 0;
        Watch *watch = &analyst->watches.items[analyst->cursor];
        if (watch->subject == subject) {
            watch->seen = true;
            return watch;
        }
    }
    Watch *watch = ARRAY_PUSH(analyst->watches);
    if (watch)
        *watch =
            (Watch){subject, true, analyst->rounds == 0, analyst->now, .sm = NAN, .power = NAN};
    return watch;
}

Watch *analyst_watch(Analyst *analyst, FindingKind kind, const Gpu *gpu, const Process *process)
{
    uint64_t subject = mix(mix(0, kind), gpu ? value_int(gpu->index) : -1);
    if (process)
        subject = mix(mix(subject, value_int(process->pid)), value_or_nan(process->start_ticks));
    for (const char *host = process ? value_text_or(process->host, "") : ""; *host; host++)
        subject = mix(subject, *host);
    return find_watch(analyst, subject);
}

bool analyst_persists(const Analyst *analyst, const Watch *watch, double seconds)
{
    return analyst->hasty || watch->from_outset || analyst->now - watch->since >= seconds;
}

double analyst_patience(const Analyst *analyst, double seconds)
{
    return analyst->window < SHORTEST_WINDOW ? INFINITY : MIN(seconds, 0.9 * analyst->window);
}

static Finding describe_subject(const Snapshot *snapshot, const Report *report)
{
    Finding finding = {
        .kind = value_number(report->kind),
        .host =
            snapshot_host_of(snapshot, report->gpu ? report->gpu->host : value_unknown(VALUE_NONE)),
        .job_id = report->job_id,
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

void analyst_report(Analyst *analyst, Snapshot *snapshot, Report report, const char *format, ...)
{
    char message[SNAPSHOT_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    Finding finding = describe_subject(snapshot, &report);
    uint64_t hash = finding_hash(&finding, report.part ? report.part : "");
    Watch *watch = find_watch(analyst, hash);
    double began_at =
        watch && watch->began_at > 0 ? watch->began_at : MAX(snapshot->time - report.seconds, 0);
    if (watch)
        watch->began_at = began_at;

    const KindFacts *kind = kind_facts(report.kind);
    finding.id = snapshot_text(snapshot, span_of(finding_id(hash).text));
    finding.message = snapshot_text(snapshot, span_of(message));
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

static void check_launches(Analyst *analyst, Snapshot *snapshot, bool only_stragglers)
{
    JobMembers ranks = {0};
    job_members(snapshot, NULL, &ranks);
    keep_main_gpus(&ranks);
    for (size_t first = 0, end = 0; first < ranks.count; first = end) {
        while (end < ranks.count &&
               process_same_launch(ranks.items[first].lead, ranks.items[end].lead))
            end++;
        if (!only_stragglers)
            rules_check_sharing(analyst, snapshot, ranks.items + first, end - first);
        rules_check_stragglers(analyst, snapshot, ranks.items + first, end - first);
    }
    ARRAY_FREE(ranks);
}

static void begin_round(Analyst *analyst, Snapshot *snapshot)
{
    analyst->elapsed =
        analyst->rounds ? CLAMP(snapshot->uptime - analyst->now, 0, ANALYST_LONGEST_STEP) : 0;
    analyst->now = snapshot->uptime;
    ARRAY_EACH (watch, analyst->watches)
        watch->seen = false;
    snapshot->findings.count = 0;
}

static void end_round(Analyst *analyst, Snapshot *snapshot)
{
    findings_settle(snapshot);
    ARRAY_KEEP(watch, analyst->watches, watch->seen);
    analyst->rounds++;
}

void analyst_examine(Analyst *analyst, Snapshot *snapshot)
{
    begin_round(analyst, snapshot);
    jobs_derive(snapshot);
    rules_check_host(analyst, snapshot);
    ARRAY_EACH (gpu, snapshot->gpus) {
        rules_check_faults(analyst, snapshot, gpu);
        rules_check_throttling(analyst, snapshot, gpu);
        rules_check_memory(analyst, snapshot, gpu);
    }
    rules_check_links(analyst, snapshot);
    rules_check_idle_holders(analyst, snapshot);
    check_launches(analyst, snapshot, false);
    end_round(analyst, snapshot);
}

void analyst_examine_stragglers(Analyst *analyst, Snapshot *snapshot)
{
    begin_round(analyst, snapshot);
    check_launches(analyst, snapshot, true);
    end_round(analyst, snapshot);
}

void analyst_free(Analyst *analyst)
{
    ARRAY_FREE(analyst->watches);
}
