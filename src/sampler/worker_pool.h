/* Runs work that may hang on worker threads, so that the caller never does.
 *
 * One worker does everything while all goes well. When no worker has made progress for a while and
 * more items are waiting, another is started, so a stuck item holds back only itself. An item never
 * runs twice at once, which bounds the workers. Workers last as long as the process. */
#pragma once

#include "base/common.h"

#include <pthread.h>

typedef struct WorkItem WorkItem;
typedef void WorkFunction(void *context);

/* Starts zeroed but for `run` and `context`. While it is busy its context is the worker's. */
struct WorkItem {
    WorkFunction *run;
    void *context;

    /* The pool's own, under its lock. */
    WorkItem *next;
    bool busy;
    unsigned awaited_in; /* the run that waits for it */
};

/* Gives the monotonic time at which any item last showed that it is not stuck. */
typedef double ProgressClock(void);

typedef struct {
    ProgressClock *last_progress;
    pthread_mutex_t lock;
    pthread_cond_t work_added, awaited_done;
    WorkItem *queue;
    int idle_workers, workers, awaited_count;
    unsigned run_number;
    double last_start; /* monotonic time at which a worker last took an item or was started */
} WorkerPool;

void pool_init(WorkerPool *pool, ProgressClock *last_progress);

/* Queues an item that is not busy. Awaited items go before the others. */
void pool_add(WorkerPool *pool, WorkItem *work, bool awaited);

/* Sets the queue going, and waits for the awaited items. False if the deadline comes first. */
bool pool_wait(WorkerPool *pool, double deadline);

/* The same, after which those that are late go on, but no later call waits for them. */
void pool_run(WorkerPool *pool, double deadline);

/* Waits for an item that was left running, as pool_run does. */
void pool_await(WorkerPool *pool, WorkItem *work, double deadline);

bool pool_is_busy(WorkerPool *pool, const WorkItem *work);
