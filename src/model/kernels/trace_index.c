#include "model/kernels/trace_index.h"

#include "model/snapshot/lookup.h"

void trace_index_build(TraceIndex *index, const Snapshot *snapshot)
{
    index->rows = snapshot->traces.items;
    index_clear(&index->first);
    index->next.count = 0;
    while (index->next.count < snapshot->traces.count)
        if (!ARRAY_PUSH(index->next))
            return;

    /* From the last, so that each process's rows stay in their order. */
    for (size_t i = snapshot->traces.count; i-- > 0;) {
        Key key = pid_key(index->rows[i].host, index->rows[i].pid);
        index->next.items[i] = index_find(&index->first, key);
        index_remove(&index->first, key);
        index_add(&index->first, key, i);
    }
}

static const Trace *row_at(const TraceIndex *index, size_t position)
{
    return position == INDEX_NONE ? NULL : &index->rows[position];
}

const Trace *trace_index_first(const TraceIndex *index, const Process *process)
{
    return row_at(index, index_find(&index->first, pid_key(process->host, process->pid)));
}

const Trace *trace_index_next(const TraceIndex *index, const Trace *row)
{
    return row_at(index, index->next.items[row - index->rows]);
}

void trace_index_free(TraceIndex *index)
{
    index_free(&index->first);
    ARRAY_FREE(index->next);
}
