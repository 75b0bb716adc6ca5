/* Combines snapshots of one moment, from several ranks or hosts, into one. */
#pragma once

#include "model/snapshot/tables.h"

/* Remembers the index that each GPU was given. Starts zeroed but for `spans_hosts`. */
typedef struct {
    bool spans_hosts;
    Index gpus;      /* from a GpuKey to its index in the whole */
    Index taken;     /* those indices */
    int lowest_free; /* every index below this one is taken */

    /* The rows that the whole has from earlier parts. */
    Index rows[TABLE_COUNT];
    size_t rows_done[TABLE_COUNT];
} Merger;

/* Adds a part, which may have been merged itself. A row that is there already is not
 * added again. A GPU keeps its index unless another has it; `host` and `host_index` say where it
 * really is. */
void merger_add(Merger *merger, Snapshot *whole, const Snapshot *part);
void merger_free(Merger *merger);

/* For parts that are each one rank of the same launch: gives all their ranks the same job. */
void merge_ranks_into_one_job(Snapshot *whole);
