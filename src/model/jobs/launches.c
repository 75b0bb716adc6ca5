#include "model/jobs/launches.h"

typedef struct {
    Snapshot *snapshot;
    Process *process;
} Claim;

static const char *host_of(const Claim *claim)
{
    return value_text_or(snapshot_host_of(claim->snapshot, claim->process->host), "");
}

static int compare_launches(const Process *a, const Process *b)
{
    int order = strcmp(a->cluster_job_id.text, b->cluster_job_id.text);
    if (!order)
        order = strcmp(a->cluster_step.text, b->cluster_step.text);
    return order ? order : strcmp(value_text_or(a->user, ""), value_text_or(b->user, ""));
}

static int by_launch_then_rank(const void *first, const void *second)
{
    const Process *a = ((const Claim *)first)->process;
    const Process *b = ((const Claim *)second)->process;
    int order = compare_launches(a, b);
    return order ? order : COMPARE(value_int(a->rank), value_int(b->rank));
}

/* A name such as localhost:29500 recurs on unrelated hosts. They then claim the same ranks. */
static bool spans_hosts(const Claim *claims, size_t count)
{
    bool spans = false;
    for (size_t i = 1; i < count; i++) {
        if (text_equal(host_of(&claims[i - 1]), host_of(&claims[i])))
            continue;
        if (value_same_number(claims[i - 1].process->rank, claims[i].process->rank))
            return false;
        spans = true;
    }
    return spans;
}

static void join(const Claim *claim)
{
    Value own = claim->process->job_id;
    Value shared = claim->process->cluster_job_id;
    if (value_same_text(own, shared))
        return;
    claim->process->job_id = shared;
    ARRAY_EACH (finding, claim->snapshot->findings) {
        if (value_same_text(finding->job_id, own) &&
            text_equal(value_text_or(finding->host, ""), host_of(claim))) {
            finding->job_id = shared;
            finding->message =
                snapshot_replace(claim->snapshot, finding->message, span_of(own.text), shared.text);
        }
    }
}

/* A scheduler's id holds on every host, whatever becomes of the launches within the job. */
static void stay_apart(Process *process)
{
    const char *name = text_after(process->cluster_job_id.text, ":");
    if (name && text_equal(name, process->cluster_step.text))
        process->cluster_job_id = (Value){0};
    process->cluster_step = (Value){0};
}

void launches_unite(Snapshot *snapshots, size_t count)
{
    ARRAY(Claim) claims = {0};
    for (Snapshot *snapshot = snapshots; snapshot < snapshots + count; snapshot++)
        ARRAY_EACH (process, snapshot->processes)
            if (value_known(process->cluster_job_id) && value_known(process->cluster_step))
                ARRAY_ADD(claims, (Claim){snapshot, process});
    ARRAY_SORT(claims, by_launch_then_rank);

    for (size_t first = 0, end = 0; first < claims.count; first = end) {
        while (end < claims.count &&
               compare_launches(claims.items[first].process, claims.items[end].process) == 0)
            end++;
        bool spans = spans_hosts(claims.items + first, end - first);
        for (size_t i = first; i < end; i++)
            if (spans)
                join(&claims.items[i]);
            else
                stay_apart(claims.items[i].process);
    }
    ARRAY_FREE(claims);
}
