#include "model/findings/rules.h"

#define SHORTEST_WINDOW 2.0 /* seconds */

static uint64_t mix(uint64_t hash, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    hash = (hash ^ bits) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

Watch *analyst_watch(Analyst *analyst, FindingKind kind, const Gpu *gpu, const Process *process)
{
    uint64_t subject = mix(mix(0, kind), gpu ? value_int(gpu->index) : -1);
    if (process)
        subject = mix(mix(subject, value_int(process->pid)), value_or_nan(process->start_ticks));
    for (const char *host = process ? value_text_or(process->host, "") : ""; *host; host++)
        subject = mix(subject, *host);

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

bool analyst_persists(Analyst *analyst, FindingKind kind, const Gpu *gpu, const Process *process,
                      double seconds)
{
    const Watch *watch = analyst_watch(analyst, kind, gpu, process);
    return watch &&
           (analyst->hasty || watch->from_outset || analyst->now - watch->since >= seconds);
}

double analyst_patience(const Analyst *analyst, double seconds)
{
    return analyst->window < SHORTEST_WINDOW ? INFINITY : MIN(seconds, 0.9 * analyst->window);
}

Finding *finding_add(Snapshot *snapshot, FindingKind kind, const Gpu *gpu, const Process *process,
                     Value message)
{
    Finding *finding = value_known(message) ? ARRAY_PUSH(snapshot->findings) : NULL;
    if (!finding)
        return NULL;
    Value host = snapshot_host_of(snapshot, gpu ? gpu->host : (Value){0});
    *finding = (Finding){.kind = value_number(kind), .message = message, .host = host};
    if (gpu) {
        finding->gpu = gpu->index;
        finding->gpu_uuid = gpu->uuid;
    }
    if (process) {
        finding->pid = process->pid;
        finding->job_id = process->job_id;
        finding->rank = process->rank;
    }
    return finding;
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

static int by_urgency(const void *first, const void *second)
{
    const Finding *a = first;
    const Finding *b = second;
    int order = COMPARE(value_int(a->kind), value_int(b->kind));
    if (!order)
        order = COMPARE(value_int(a->gpu), value_int(b->gpu));
    if (!order)
        order = COMPARE(value_int(a->pid), value_int(b->pid));
    return order ? order : strverscmp(value_text_or(a->host, ""), value_text_or(b->host, ""));
}

void findings_sort(Snapshot *snapshot)
{
    ARRAY_SORT(snapshot->findings, by_urgency);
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
    findings_sort(snapshot);
    ARRAY_KEEP(watch, analyst->watches, watch->seen);
    analyst->rounds++;
}

void analyst_examine(Analyst *analyst, Snapshot *snapshot)
{
    begin_round(analyst, snapshot);
    jobs_derive(snapshot);
    rules_check_host(snapshot);
    ARRAY_EACH (gpu, snapshot->gpus)
        rules_check_gpu(analyst, snapshot, gpu);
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
