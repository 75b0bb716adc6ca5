/* Whether jobs use the GPUs that schedulers gave them. */
#pragma once

#include "model/snapshot/keys.h"

/* Of one snapshot. Each has jobs on their GPUs. */
typedef struct {
    Index working, unknown;
} AllocationUses;

AllocationUses allocation_uses_find(const Snapshot *snapshot);

/* Whether none of the job's processes has SM use there. It may be unknown. */
Value allocation_is_idle(const AllocationUses *uses, const Snapshot *snapshot,
                         const Allocation *allocation);

void allocation_uses_free(AllocationUses *uses);
