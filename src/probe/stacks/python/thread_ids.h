/* Turns the ids that a process knows its threads by into those of a /proc, which differ when the
 * process is in a PID namespace further in. */
#pragma once

#include "base/index.h"

/* Ready to use when it is zeroed but for the descriptor. */
typedef struct {
    int process; /* /proc/PID; not owned */
    Index by_own_id;
} ThreadIds;

/* 0 if the process has no such thread. */
int thread_ids_find(ThreadIds *ids, int own_id);

void thread_ids_free(ThreadIds *ids);
