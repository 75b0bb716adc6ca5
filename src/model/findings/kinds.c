#include "model/findings/kinds.h"

#include "base/hash.h"
#include "model/findings/xids.h"

#include <inttypes.h>

#define KIND(id, name, severity, topic, cure) {SEVERITY_##severity, ABOUT_##topic, cure},
static const KindFacts kinds[] = {
#include "model/schema/kinds.def"
};
#undef KIND

_Static_assert(FINDING_KIND_COUNT <= 8 * sizeof(FindingKinds), "a set has a bit for each kind");

const KindFacts *kind_facts(FindingKind kind)
{
    return &kinds[kind];
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

static uint64_t hash_int(uint64_t hash, Value value)
{
    return hash_bytes(hash, &(int){value_int(value)}, sizeof(int));
}

uint64_t finding_hash(const Finding *finding, const char *part)
{
    uint64_t hash =
        hash_text(HASH_START, unit_choice_name(UNIT_FINDING_KIND, value_int(finding->kind)));

    /* A host's name and a GPU's index depend on who is looking, so a UUID is better. */
    if (value_known(finding->gpu_uuid))
        hash = hash_text(hash, finding->gpu_uuid.text);
    else
        hash = hash_int(hash_text(hash, value_text_or(finding->host, "")), finding->gpu);
    return hash_text(hash_int(hash, finding->pid), part);
}

Formatted finding_id(uint64_t hash)
{
    Formatted id;
    text_format(id.text, sizeof id.text, "%016" PRIx64, hash);
    return id;
}

const Finding *finding_against_health(const Snapshot *snapshot, const Gpu *gpu)
{
    ARRAY_EACH (finding, snapshot->findings)
        if (value_same_number(finding->gpu, gpu->index) && finding_warns(finding) &&
            kinds[value_int(finding->kind)].topic == ABOUT_HARDWARE)
            return finding;
    return NULL;
}

static void complete(Snapshot *snapshot, Finding *finding)
{
    Severity severity = kinds[value_int(finding->kind)].gravest;
    const char *cure = kinds[value_int(finding->kind)].cure;
    const Gpu *gpu = snapshot_gpu(snapshot, finding->gpu);
    if (value_int(finding->kind) == FINDING_XID && gpu) {
        const XidFacts *xid = xid_facts(value_int(gpu->xid_last_code));
        severity = xid->severity;
        cure = xid->cure ? xid->cure : cure;
    }

    if (!value_known(finding->id))
        finding->id = snapshot_text(snapshot, span_of(finding_id(finding_hash(finding, "")).text));
    if (!value_known(finding->severity))
        finding->severity = value_number(severity);
    if (!value_known(finding->cure))
        finding->cure = value_text(cure);
    if (finding->since.status == VALUE_NONE)
        finding->since = value_unknown(VALUE_UNSUPPORTED);
}

static int by_urgency(const void *first, const void *second)
{
    const Finding *a = first;
    const Finding *b = second;
    int order = COMPARE(value_int(a->severity), value_int(b->severity));
    if (!order)
        order = COMPARE(value_int(a->kind), value_int(b->kind));
    if (!order)
        order = COMPARE(value_int(a->gpu), value_int(b->gpu));
    if (!order)
        order = COMPARE(value_int(a->pid), value_int(b->pid));
    return order ? order : strverscmp(value_text_or(a->host, ""), value_text_or(b->host, ""));
}

static Value judge_health(const Snapshot *snapshot, const Gpu *gpu)
{
    const Finding *finding = finding_against_health(snapshot, gpu);
    if (finding)
        return value_number(value_int(finding->severity) == SEVERITY_CRITICAL ? HEALTH_FAULTY
                                                                              : HEALTH_DEGRADED);
    if (value_int(gpu->state) == GPU_OK)
        return value_number(HEALTH_OK);
    return value_unknown(value_int(gpu->state) == GPU_DENIED ? VALUE_DENIED : VALUE_STALE);
}

void findings_settle(Snapshot *snapshot)
{
    ARRAY_EACH (finding, snapshot->findings)
        complete(snapshot, finding);
    ARRAY_SORT(snapshot->findings, by_urgency);
    if (snapshot->groups & GROUP_HEALTH)
        ARRAY_EACH (gpu, snapshot->gpus)
            gpu->health = judge_health(snapshot, gpu);
}
