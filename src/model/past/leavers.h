/* The processes that left their GPUs in the last minutes, as they were last seen. */
#pragma once

#include "model/past/moments.h"

#define LEAVERS_SECONDS 300.0

/* A zeroed one is empty and ready to use. */
typedef struct {
    Snapshot last_seen;   /* has only the processes, the latest to leave first, and their jobs */
    ARRAY(double) times;  /* at which each was last seen */
    uint64_t present_sum; /* of the rows of the latest snapshot, to tell that they are the same */
} Leavers;

/* `before` is the moment that the snapshot follows, or NULL. Returns whether any process left. */
bool leavers_update(Leavers *leavers, const KeptMoment *before, const Snapshot *snapshot,
                    double at);

void leavers_free(Leavers *leavers);
