#include "model/findings/kinds.h"

#include "model/findings/xids.h"
#include "model/snapshot/keys.h"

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

static bool is_against_health(const Finding *finding)
{
    return finding_warns(finding) && kinds[value_int(finding->kind)].topic == ABOUT_HARDWARE;
}

const Finding *finding_against_health(const Snapshot *snapshot, const Gpu *gpu)
{
    ARRAY_EACH (finding, snapshot->findings)
        if (value_same_number(finding->gpu, gpu->index) && is_against_health(finding))
            return finding;
    return NULL;
}

/* In an older warptop's findings, only their order tells apart two launches within one job. */
static Value make_id(Snapshot *snapshot, const Finding *finding, Index *made)
{
    Formatted id = finding_id(finding, NULL);
    while (value_known(finding->job_id) && !value_known(finding->pid) &&
           !index_add(made, (Key){{key_text(id.text), key_value(finding->host)}}, 0))
        id = finding_id(finding, id.text);
    return snapshot_text(snapshot, span_of(id.text));
}

static void complete(Snapshot *snapshot, Finding *finding, Index *made_ids)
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
        finding->id = make_id(snapshot, finding, made_ids);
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

static void judge_health(Snapshot *snapshot)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        int state = value_int(gpu->state);
        gpu->health = state == GPU_OK
                          ? value_number(HEALTH_OK)
                          : value_unknown(state == GPU_DENIED ? VALUE_DENIED : VALUE_STALE);
    }
    ARRAY_EACH (finding, snapshot->findings) {
        Gpu *gpu = is_against_health(finding) ? (Gpu *)snapshot_gpu(snapshot, finding->gpu) : NULL;
        bool is_critical = value_int(finding->severity) == SEVERITY_CRITICAL;
        if (gpu && value_int(gpu->health) != HEALTH_FAULTY)
            gpu->health = value_number(is_critical ? HEALTH_FAULTY : HEALTH_DEGRADED);
    }
}

/* What a cause and its symptoms have in common. */
static Key ground_of(const Finding *finding)
{
    int kind = value_int(finding->kind);
    if (kind == FINDING_MEMORY_GROWING || kind == FINDING_MEMORY_NEARLY_FULL)
        return (Key){{key_value(finding->host), value_int(finding->gpu)}};
    return value_known(finding->job_id)
               ? (Key){{[2] = key_value(finding->job_id)}}
               : (Key){{key_value(finding->host), [3] = value_int(finding->pid)}};
}

static void drop_symptoms(FindingList *findings)
{
    Index causes = {0};
    ARRAY_EACH (finding, *findings)
        if (finding_is_about_job(finding) && finding_warns(finding))
            index_add(&causes, ground_of(finding), 0);
    const FindingKinds symptoms =
        1 << FINDING_STRAGGLER | 1 << FINDING_IDLE_HOLDER | 1 << FINDING_MEMORY_NEARLY_FULL;
    if (causes.count)
        ARRAY_KEEP(finding, *findings,
                   !kinds_include(symptoms, value_int(finding->kind)) ||
                       !index_has(&causes, ground_of(finding)));
    index_free(&causes);
}

void findings_settle(Snapshot *snapshot)
{
    Index made_ids = {0};
    ARRAY_EACH (finding, snapshot->findings)
        complete(snapshot, finding, &made_ids);
    index_free(&made_ids);
    drop_symptoms(&snapshot->findings);
    ARRAY_SORT(snapshot->findings, by_urgency);
    if (snapshot->groups & GROUP_HEALTH)
        judge_health(snapshot);
}

void findings_add_missing(FindingList *findings, const FindingList *others)
{
    Index subjects = {0};
    INDEX_ARRAY(&subjects, finding, *findings, finding_subject_key(finding));
    ARRAY_EACH (other, *others)
        if (!index_has(&subjects, finding_subject_key(other)))
            ARRAY_ADD(*findings, *other);
    index_free(&subjects);
}
