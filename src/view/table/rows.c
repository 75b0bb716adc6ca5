#include "view/table/rows.h"

#include "model/jobs/jobs.h"

enum {
    DEEPEST = 63
};

void rows_add(Rows *rows, const Process *process)
{
    Row *row = ARRAY_PUSH(*rows);
    if (row) {
        row->process = *process;
        row->process.cpu_percent = process_cpu_or_average(process);
    }
}

static int compare_by(const Metric *metric, bool descending, const Process *a, const Process *b)
{
    Value first = metric_get(metric, a);
    Value second = metric_get(metric, b);
    if (!value_known(first) || !value_known(second))
        return value_known(second) - value_known(first);
    return descending ? metric_compare(metric, second, first)
                      : metric_compare(metric, first, second);
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const SortOrder *order = context;
    const Process *a = &((const Row *)first)->process;
    const Process *b = &((const Row *)second)->process;
    const Metric *tie_breakers[] = {PROCESS_METRIC(gpu), PROCESS_METRIC(rank), PROCESS_METRIC(pid)};
    int result = compare_by(order->metric, order->descending, a, b);
    for (size_t i = 0; !result && i < COUNT_OF(tie_breakers); i++)
        result = compare_by(tie_breakers[i], false, a, b);
    return result;
}

void rows_sort(Rows *rows, SortOrder order)
{
    if (rows->count > 1)
        qsort_r(rows->items, rows->count, sizeof(Row), compare_rows, &order);
}

static Row *find_branch(const Rows *branches, Value host, Value pid)
{
    ARRAY_EACH (branch, *branches)
        if (process_has_pid(&branch->process, host, pid))
            return branch;
    return NULL;
}

/* Every ancestor of a row heads a branch. */
static void collect_branches(Rows *branches, const Rows *leaves, const Snapshot *snapshot)
{
    ARRAY_EACH (leaf, *leaves) {
        const Process *parent = &leaf->process;
        while (!find_branch(branches, parent->host, parent->ppid) &&
               (parent = snapshot_parent(snapshot, parent))) {
            size_t before = branches->count;
            Process head = process_off_gpu(parent);
            rows_add(branches, &head);
            if (branches->count == before)
                return;
        }
    }
}

/* The branch that a row hangs from; NULL for a root. A branch's own GPU rows hang from it too. */
static Row *branch_above(const Rows *branches, const Row *row)
{
    if (!value_true(row->process.resolved))
        return NULL;
    Row *own = row->is_total ? NULL : find_branch(branches, row->process.host, row->process.pid);
    return own ? own : find_branch(branches, row->process.host, row->process.ppid);
}

static void total_branches(Rows *branches, const Rows *leaves)
{
    Totals *totals = calloc(branches->count + 1, sizeof *totals);
    ARRAY_EACH (branch, *branches)
        branch->is_total = true;
    if (!totals)
        return;

    ARRAY_EACH (leaf, *leaves) {
        const Row *row = leaf;
        for (int depth = 0; depth < DEEPEST && (row = branch_above(branches, row)); depth++)
            totals_add(&totals[row - branches->items], &leaf->process);
    }
    ARRAY_EACH (branch, *branches) {
        Totals *total = &totals[branch - branches->items];
        branch->process.gpu_memory_bytes = total->gpu_memory_bytes;
        branch->process.sm_percent = totals_sm_percent(total);
        totals_free(total);
    }
    free(totals);
}

typedef struct {
    const Rows *all; /* sorted */
    const Rows *branches;
    const Row *const *above; /* for each of `all`, its branch or NULL */
    Rows *tree;
} Layout;

static void add_level(const Layout *layout, const Row *branch, int depth, uint64_t rails)
{
    size_t end = layout->all->count;
    while (end && layout->above[end - 1] != branch)
        end--;
    for (size_t i = 0; i < end; i++) {
        if (layout->above[i] != branch)
            continue;
        Row row = layout->all->items[i];
        row.depth = MIN(depth, DEEPEST);
        row.rails = depth && i + 1 < end ? rails | UINT64_C(1) << (row.depth - 1) : rails;
        ARRAY_ADD(*layout->tree, row);
        if (row.is_total)
            add_level(layout, find_branch(layout->branches, row.process.host, row.process.pid),
                      depth + 1, row.rails);
    }
}

void rows_make_tree(Rows *rows, const Snapshot *snapshot, SortOrder order)
{
    Rows branches = {0};
    collect_branches(&branches, rows, snapshot);
    total_branches(&branches, rows);

    /* A relative on no GPU has nothing to add to the row that heads its branch. */
    ARRAY_KEEP(leaf, *rows,
               value_known(leaf->process.type) ||
                   !find_branch(&branches, leaf->process.host, leaf->process.pid));
    ARRAY_EACH (branch, branches)
        ARRAY_ADD(*rows, *branch);
    rows_sort(rows, order);

    const Row **above = calloc(rows->count + 1, sizeof *above);
    if (above) {
        for (size_t i = 0; i < rows->count; i++)
            above[i] = branch_above(&branches, &rows->items[i]);
        Rows tree = {0};
        add_level(&(Layout){rows, &branches, above, &tree}, NULL, 0, 0);
        ARRAY_FREE(*rows);
        *rows = tree;
    }
    free(above);
    ARRAY_FREE(branches);
}
