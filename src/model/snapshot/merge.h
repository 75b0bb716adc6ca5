/* Combines snapshots of one moment, from several ranks or hosts, into one. */
#pragma once

#include "model/snapshot/snapshot.h"

typedef struct {
    char uuid[96], host[256];
    int own_index, index;
} MergedGpu;

/* Remembers the index that each GPU was given. Starts zeroed but for `spans_hosts`. */
typedef struct {
    bool spans_hosts;
    ARRAY(MergedGpu) gpus;
    size_t cursor;   /* at the last one looked up */
    int lowest_free; /* no lower index is */
} Merger;

/* Adds a part, which may have been merged itself. A GPU or process that is there already is not
 * added again. A GPU keeps its index unless another has it; `host` and `host_index` say where it
 * really is. */
void merger_add(Merger *merger, Snapshot *whole, const Snapshot *part);

/* For parts that are each one rank of the same launch: gives all their ranks the same job. */
void merge_ranks_into_one_job(Snapshot *whole);
