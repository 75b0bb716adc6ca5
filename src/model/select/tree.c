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

static void list_heads(Tree *tree, const Snapshot *whole, Buffer *pids)
{
    Value root_pid =
        tree->root == TREE_OF_MONITOR ? whole->host.monitor_pid : value_number(tree->root);
    const Process *root = snapshot_process(whole, root_pid);
    if (root && !value_known(tree->root_start_ticks))
        tree->root_start_ticks = root->start_ticks;
    if (root && value_same_number(root->start_ticks, tree->root_start_ticks))
        buffer_printf(pids, "%d,", value_int(root_pid));

    ARRAY_EACH (member, tree->members) {
        const Process *process = snapshot_process(whole, value_number(member->pid));
        if (process && value_or_nan(process->start_ticks) == member->start_ticks)
            buffer_printf(pids, "%d,", member->pid);
    }
}

void tree_select(Tree *tree, const Snapshot *whole, Snapshot *part)
{
    Buffer pids = {0};
    list_heads(tree, whole, &pids);
    borrow(whole, part);
    filter_apply(&(Filter){.pids = buffer_text(&pids)}, part);
    buffer_free(&pids);

    tree->members.count = 0;
    ARRAY_EACH (process, part->processes)
        ARRAY_ADD(tree->members,
                  (TreeMember){value_int(process->pid), value_or_nan(process->start_ticks)});
}

void tree_free(Tree *tree)
{
    ARRAY_FREE(tree->members);
}
