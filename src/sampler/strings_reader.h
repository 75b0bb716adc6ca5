/* Reads the tasks' strings that are due, each on a worker, so a stuck process delays no other. */
#pragma once

#include "probe/system/tasks.h"
#include "sampler/worker_pool.h"

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(struct StringsWork *) under_way;
} StringsReader;

/* Waits briefly for them. Returns whether any task has learnt something new. */
bool strings_reader_run(StringsReader *reader, WorkerPool *pool, Tasks *tasks);
