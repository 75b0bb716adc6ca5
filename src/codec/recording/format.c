#include "codec/recording/format.h"

const Table recording_tables[TABLE_COUNT] = {
    [TABLE_HOST] = {"host", &host_scope, sizeof(Host)},
    [TABLE_GPUS] = {"gpus", &gpu_scope, sizeof(Gpu)},
    [TABLE_MIGS] = {"migs", &mig_scope, sizeof(MigInstance)},
    [TABLE_PROCESSES] = {"processes", &process_scope, sizeof(Process)},
    [TABLE_ANCESTORS] = {"ancestors", &process_scope, sizeof(Process)},
    [TABLE_FINDINGS] = {"findings", &finding_scope, sizeof(Finding)},
};

const char *const recording_subject_names[SUBJECT_GPUS + 1] = {"machine", "selection", "command",
                                                               "gpus"};

const char *const recording_unknown_marks[VALUE_STATUS_COUNT] = {
    [VALUE_UNSUPPORTED] = "u",
    [VALUE_DENIED] = "d",
    [VALUE_STALE] = "s",
};

const void *recording_table_items(const Snapshot *snapshot, TableId table, size_t *count)
{
    const struct {
        const void *items;
        size_t count;
    } lists[TABLE_COUNT] = {
        [TABLE_HOST] = {&snapshot->host, 1},
        [TABLE_GPUS] = {snapshot->gpus.items, snapshot->gpus.count},
        [TABLE_MIGS] = {snapshot->migs.items, snapshot->migs.count},
        [TABLE_PROCESSES] = {snapshot->processes.items, snapshot->processes.count},
        [TABLE_ANCESTORS] = {snapshot->ancestors.items, snapshot->ancestors.count},
        [TABLE_FINDINGS] = {snapshot->findings.items, snapshot->findings.count},
    };
    *count = lists[table].count;
    return lists[table].items;
}

void *recording_table_push(Snapshot *snapshot, TableId table)
{
    switch (table) {
    case TABLE_GPUS:
        return ARRAY_PUSH(snapshot->gpus);
    case TABLE_MIGS:
        return ARRAY_PUSH(snapshot->migs);
    case TABLE_PROCESSES:
        return ARRAY_PUSH(snapshot->processes);
    case TABLE_ANCESTORS:
        return ARRAY_PUSH(snapshot->ancestors);
    case TABLE_FINDINGS:
        return ARRAY_PUSH(snapshot->findings);
    default:
        return &snapshot->host;
    }
}
