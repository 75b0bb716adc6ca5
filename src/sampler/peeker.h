/* Takes the peeks that tasks are due for, each as a chore, so a stuck process holds back no other.
 */
#pragma once

#include "probe/system/tasks.h"
#include "sampler/crew.h"

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(struct PeekChore *) under_way;
} Peeker;

/* Waits briefly for them. Returns whether any task has learnt something new. */
bool peeker_run(Peeker *peeker, Crew *crew, Tasks *tasks);
