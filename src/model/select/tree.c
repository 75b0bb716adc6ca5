#include "model/select/tree.h"

#include "model/select/filter.h"
#include "model/snapshot/tables.h"

static void borrow(const Snapshot *whole, Snapshot *part)
{
    snapshot_clear(part);
    part->time = whole->time;
    part->uptime = whole->uptime;
    part->groups = whole->groups;
    part->rows = whole->rows;
    EACH_TABLE (table, SAMPLED | RECORDED) {
        for (size_t row = 0; row < table_count(table, whole); row++) {
            void *copy = table_push(table, part);
            if (copy)
                memcpy(copy, table_row(table, whole, row), table->record_size);
        }
    }
}

static void list_heads(Tree *tree, const Snapshot *whole, PidList *pids)
{
    Value root_pid =
        tree->root == TREE_OF_MONITOR ? whole->host.monitor_pid : value_number(tree->root);
    const Process *root = snapshot_process(whole, root_pid);
    if (root && !value_known(tree->root_start_ticks))
        tree->root_start_ticks = root->start_ticks;
    if (root && value_same_number(root->start_ticks, tree->root_start_ticks))
        ARRAY_ADD(*pids, value_int(root_pid));

    EACH_PROCESS_ROW (process, whole)
        if (value_true(process->resolved) && index_has(&tree->members, KEY(process_key(process))))
            ARRAY_ADD(*pids, value_int(process->pid));
}

void tree_select(Tree *tree, const Snapshot *whole, Snapshot *part)
{
    PidList pids = {0};
    list_heads(tree, whole, &pids);
    borrow(whole, part);
    filter_apply(&(Filter){.pids = &pids}, part);
    ARRAY_FREE(pids);
    INDEX_ARRAY(&tree->members, process, part->processes, KEY(process_key(process)));
}

void tree_free(Tree *tree)
{
    index_free(&tree->members);
}
