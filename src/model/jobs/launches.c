#include "model/jobs/launches.h"
#include "model/snapshot/wording.h"

typedef struct {
    Snapshot *snapshot;
    Process *process;
} RankRow;

static const char *host_of(const RankRow *row)
{
    return value_text_or(snapshot_host_of(row->snapshot, row->process->host), "");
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
    const Process *a = ((const RankRow *)first)->process;
    const Process *b = ((const RankRow *)second)->process;
    int order = compare_launches(a, b);
    return order ? order : COMPARE(value_int(a->rank), value_int(b->rank));
}

/* A name such as localhost:29500 recurs on unrelated hosts. They then claim the same ranks. */
static bool spans_hosts(const RankRow *rows, size_t count)
{
    bool spans = false;
    for (size_t i = 1; i < count; i++) {
        if (text_equal(host_of(&rows[i - 1]), host_of(&rows[i])))
            continue;
        if (value_same_number(rows[i - 1].process->rank, rows[i].process->rank))
            return false;
        spans = true;
    }
    return spans;
}

static void join(const RankRow *row)
{
    Value own = row->process->job_id;
    Value shared = row->process->cluster_job_id;
    if (value_same_text(own, shared))
        return;
    row->process->job_id = shared;
    ARRAY_EACH (finding, row->snapshot->findings) {
        if (value_same_text(finding->job_id, own) &&
            text_equal(value_text_or(finding->host, ""), host_of(row))) {
            finding_recover_predicate(finding, NULL);
            finding->job_id = shared;
            if (value_int(finding->kind) != FINDING_IDLE_HOLDER)
                finding_word(row->snapshot, finding, NULL);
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
    ARRAY(RankRow) rows = {0};
    for (Snapshot *snapshot = snapshots; snapshot < snapshots + count; snapshot++)
        ARRAY_EACH (process, snapshot->processes)
            if (value_known(process->cluster_job_id) && value_known(process->cluster_step))
                ARRAY_ADD(rows, (RankRow){snapshot, process});
    ARRAY_SORT(rows, by_launch_then_rank);

    for (size_t first = 0, end = 0; first < rows.count; first = end) {
        while (end < rows.count &&
               compare_launches(rows.items[first].process, rows.items[end].process) == 0)
            end++;
        bool spans = spans_hosts(rows.items + first, end - first);
        for (size_t i = first; i < end; i++)
            if (spans)
                join(&rows.items[i]);
            else
                stay_apart(rows.items[i].process);
    }
    ARRAY_FREE(rows);
}
