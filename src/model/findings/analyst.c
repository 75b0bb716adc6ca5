#include "model/findings/rules.h"

#define SHORTEST_WINDOW 2.0 /* seconds */
#define LONGEST_STEP 5.0 /* a longer gap, such as a pause, counts as no more evidence than this */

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

    ARRAY_EACH (watch, analyst->watches) {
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
    *finding =
        (Finding){.kind = value_number(kind), .message = message, .host = snapshot->host.name};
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

static void check_jobs(Analyst *analyst, Snapshot *snapshot)
{
    JobMembers ranks = {0};
    ARRAY_EACH (job, snapshot->jobs) {
        job_members(snapshot, job, &ranks);
        keep_main_gpus(&ranks);
        for (size_t first = 0, end = 0; first < ranks.count; first = end) {
            while (end < ranks.count &&
                   process_same_launch(ranks.items[first].lead, ranks.items[end].lead))
                end++;
            rules_check_sharing(analyst, snapshot, ranks.items + first, end - first);
            rules_check_stragglers(analyst, snapshot, ranks.items + first, end - first);
        }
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
    return order ? order : COMPARE(value_int(a->pid), value_int(b->pid));
}

void analyst_examine(Analyst *analyst, Snapshot *snapshot)
{
    analyst->elapsed =
        analyst->rounds ? CLAMP(snapshot->uptime - analyst->now, 0, LONGEST_STEP) : 0;
    analyst->now = snapshot->uptime;
    ARRAY_EACH (watch, analyst->watches)
        watch->seen = false;

    jobs_derive(snapshot);
    snapshot->findings.count = 0;
    rules_check_host(snapshot);
    ARRAY_EACH (gpu, snapshot->gpus)
        rules_check_gpu(analyst, snapshot, gpu);
    rules_check_idle_holders(analyst, snapshot);
    check_jobs(analyst, snapshot);
    ARRAY_SORT(snapshot->findings, by_urgency);

    ARRAY_KEEP(watch, analyst->watches, watch->seen);
    analyst->rounds++;
}

void analyst_free(Analyst *analyst)
{
    ARRAY_FREE(analyst->watches);
}
