#include "view/table/rows.h"

#include "model/jobs/jobs.h"
#include "model/snapshot/lookup.h"

enum {
    DEEPEST = 63
};

Row *rows_add(Rows *rows, const Process *process)
{
    Row *row = ARRAY_PUSH(*rows);
    if (row) {
        row->process = *process;
        row->process.cpu_percent = process_cpu_or_average(process);
        row->process.children_cpu_percent = process_children_cpu_or_average(process);
    }
    return row;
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

static int compare_places(const Row *a, const Row *b, bool busiest_first)
{
    if (a->place != b->place)
        return busiest_first ? COMPARE(a->place, b->place) : COMPARE(b->place, a->place);
    int launches = compare_by(PROCESS_METRIC(job_step), false, &a->process, &b->process);
    return launches ? launches : compare_by(PROCESS_METRIC(rank), false, &a->process, &b->process);
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const SortOrder *order = context;
    const Process *a = &((const Row *)first)->process;
    const Process *b = &((const Row *)second)->process;
    const Metric *tie_breakers[] = {PROCESS_METRIC(gpu), PROCESS_METRIC(rank), PROCESS_METRIC(pid)};
    int result = order->metric ? compare_by(order->metric, order->descending, a, b)
                               : compare_places(first, second, order->descending);
    for (size_t i = 0; !result && i < COUNT_OF(tie_breakers); i++)
        result = compare_by(tie_breakers[i], false, a, b);
    return result;
}

void rows_sort(Rows *rows, SortOrder order)
{
    if (rows->count > 1)
        qsort_r(rows->items, rows->count, sizeof(Row), compare_rows, &order);
}

typedef struct {
    Rows heads;
    Index by_pid;
} Branches;

static Row *find_branch(const Branches *branches, Value host, Value pid)
{
    size_t position = index_find(&branches->by_pid, pid_key(host, pid));
    return position == INDEX_NONE ? NULL : &branches->heads.items[position];
}

/* Every ancestor of a row heads a branch. */
static void collect_branches(Branches *branches, const Rows *leaves, const Snapshot *snapshot)
{
    Lookup lookup = {snapshot};
    ARRAY_EACH (leaf, *leaves) {
        const Process *parent = &leaf->process;
        while (!find_branch(branches, parent->host, parent->ppid) &&
               (parent = lookup_parent(&lookup, parent))) {
            size_t position = branches->heads.count;
            Process head = process_off_gpu(parent);
            rows_add(&branches->heads, &head);
            if (branches->heads.count == position)
                break;
            index_add(&branches->by_pid, pid_key(head.host, head.pid), position);
        }
    }
    lookup_free(&lookup);
}

/* The branch that a row hangs from; NULL for a root. A branch's own GPU rows hang from it too. */
static Row *branch_above(const Branches *branches, const Row *row)
{
    if (!value_true(row->process.resolved))
        return NULL;
    Row *own = row->is_total ? NULL : find_branch(branches, row->process.host, row->process.pid);
    return own ? own : find_branch(branches, row->process.host, row->process.ppid);
}

static void total_branches(Branches *branches, const Rows *leaves)
{
    Totals *totals = calloc(branches->heads.count + 1, sizeof *totals);
    ARRAY_EACH (branch, branches->heads) {
        branch->is_total = true;
        branch->place = SIZE_MAX;
    }
    if (!totals)
        return;

    ARRAY_EACH (leaf, *leaves) {
        Row *row = leaf;
        for (int depth = 0; depth < DEEPEST && (row = branch_above(branches, row)); depth++) {
            totals_add(&totals[row - branches->heads.items], &leaf->process);
            row->place = MIN(row->place, leaf->place);
        }
    }
    ARRAY_EACH (branch, branches->heads) {
        Totals *total = &totals[branch - branches->heads.items];
        branch->process.gpu_memory_bytes = total->gpu_memory_bytes;
        branch->process.sm_percent = totals_sm_percent(total);
        totals_free(total);
    }
    free(totals);
}

typedef struct {
    const Rows *all; /* sorted */
    const Branches *branches;
    size_t *first; /* for the roots and then for each branch, its first row */
    size_t *next;  /* for each row, the next of its branch. Rows count from 1, and 0 ends a list */
    Rows *tree;
} Layout;

static size_t *first_of(const Layout *layout, const Row *branch)
{
    return &layout->first[branch ? 1 + branch - layout->branches->heads.items : 0];
}

static void add_level(const Layout *layout, const Row *branch, int depth, uint64_t rails)
{
    for (size_t at = *first_of(layout, branch); at; at = layout->next[at]) {
        Row row = layout->all->items[at - 1];
        row.depth = MIN(depth, DEEPEST);
        row.rails = depth && layout->next[at] ? rails | UINT64_C(1) << (row.depth - 1) : rails;
        ARRAY_ADD(*layout->tree, row);
        const Row *own =
            row.is_total ? find_branch(layout->branches, row.process.host, row.process.pid) : NULL;
        if (own)
            add_level(layout, own, depth + 1, row.rails);
    }
}

void rows_make_tree(Rows *rows, const Snapshot *snapshot, SortOrder order)
{
    Branches branches = {0};
    collect_branches(&branches, rows, snapshot);
    total_branches(&branches, rows);

    /* A relative on no GPU has nothing to add to the row that heads its branch. */
    ARRAY_KEEP(leaf, *rows,
               value_known(leaf->process.type) ||
                   !find_branch(&branches, leaf->process.host, leaf->process.pid));
    ARRAY_EACH (branch, branches.heads)
        ARRAY_ADD(*rows, *branch);
    rows_sort(rows, order);

    Rows tree = {0};
    Layout layout = {rows, &branches, calloc(branches.heads.count + 1, sizeof(size_t)),
                     calloc(rows->count + 1, sizeof(size_t)), &tree};
    if (layout.first && layout.next) {
        for (size_t at = rows->count; at; at--) {
            size_t *first = first_of(&layout, branch_above(&branches, &rows->items[at - 1]));
            layout.next[at] = *first;
            *first = at;
        }
        add_level(&layout, NULL, 0, 0);
        SWAP(*rows, tree);
    }
    free(layout.first);
    free(layout.next);
    ARRAY_FREE(tree);
    ARRAY_FREE(branches.heads);
    index_free(&branches.by_pid);
}
