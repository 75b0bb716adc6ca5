#include "model/snapshot/lookup.h"

enum {
    DEEPEST_ANCESTRY = 256
}; /* bounds the walk if pids were reused into a loop */

Key pid_key(Value host, Value pid)
{
    return (Key){{key_value(host), value_int(pid)}};
}

/* A finding always has its host, but processes have theirs only where there are several. */
static Value host_of_subject(const Snapshot *snapshot, const Finding *finding)
{
    bool are_several = snapshot->processes.count && value_known(snapshot->processes.items->host);
    return are_several ? finding->host : (Value){0};
}

Key finding_pid_key(const Snapshot *snapshot, const Finding *finding)
{
    return pid_key(host_of_subject(snapshot, finding), finding->pid);
}

/* An entry is twice the row, plus one for an ancestor. */
static void add_new_rows(Index *index, const ProcessList *rows, size_t *done, bool are_ancestors)
{
    for (; *done < rows->count; ++*done) {
        const Process *row = &rows->items[*done];
        if (value_true(row->resolved) && value_known(row->pid))
            index_add(index, pid_key(row->host, row->pid), 2 * *done + are_ancestors);
    }
}

const Process *lookup_process(Lookup *lookup, Value host, Value pid)
{
    const Snapshot *snapshot = lookup->snapshot;
    add_new_rows(&lookup->rows, &snapshot->ancestors, &lookup->ancestors_done, true);
    add_new_rows(&lookup->rows, &snapshot->processes, &lookup->processes_done, false);
    size_t entry = index_find(&lookup->rows, pid_key(host, pid));
    if (entry == INDEX_NONE)
        return NULL;
    return entry % 2 ? &snapshot->ancestors.items[entry / 2]
                     : &snapshot->processes.items[entry / 2];
}

const Process *lookup_parent(Lookup *lookup, const Process *child)
{
    return lookup_process(lookup, child->host, child->ppid);
}

const Process *lookup_subject(Lookup *lookup, const Finding *finding)
{
    return lookup_process(lookup, host_of_subject(lookup->snapshot, finding), finding->pid);
}

const Finding *lookup_warning(Lookup *lookup, const Process *process)
{
    const FindingList *findings = &lookup->snapshot->findings;
    for (size_t *done = &lookup->findings_done; *done < findings->count; ++*done) {
        const Finding *finding = &findings->items[*done];
        if (value_known(finding->pid) && finding_warns(finding))
            index_add(&lookup->warnings, finding_pid_key(lookup->snapshot, finding), *done);
    }
    size_t position = index_find(&lookup->warnings, pid_key(process->host, process->pid));
    return position == INDEX_NONE ? NULL : &findings->items[position];
}

bool lookup_descends_from(Lookup *lookup, const Process *process, const Index *pids)
{
    for (int depth = 0; process && value_true(process->resolved) && depth < DEEPEST_ANCESTRY;
         depth++) {
        if (index_has(pids, KEY(value_int(process->pid))) ||
            index_has(pids, KEY(value_int(process->ppid))))
            return true;
        process = lookup_parent(lookup, process);
    }
    return false;
}

void lookup_free(Lookup *lookup)
{
    index_free(&lookup->rows);
    index_free(&lookup->warnings);
}
