/* Runs chores that may hang on worker threads, so that the caller never does.
 *
 * One worker does everything while all goes well. When no worker has made progress for a while and
 * more chores are waiting, another is hired, so a stuck chore holds back only itself. A chore never
 * runs twice at once, which bounds the workers. Workers last as long as the process. */
#pragma once

#include "base/common.h"

#include <pthread.h>

typedef struct Chore Chore;
typedef void ChoreFunction(void *context);

/* Starts zeroed but for `run` and `context`. While it is busy its context is the worker's. */
struct Chore {
    ChoreFunction *run;
    void *context;

    /* The crew's own, under its lock. */
    Chore *next;
    bool busy;
    unsigned awaited_in; /* the run that waits for it */
};

/* Gives the monotonic time at which any chore last showed that it is not stuck. */
typedef double ProgressClock(void);

typedef struct {
    ProgressClock *last_progress;
    pthread_mutex_t lock;
    pthread_cond_t work_added, awaited_done;
    Chore *queue;
    int idle_workers, workers, awaited_count;
    unsigned run_number;
    double last_start; /* monotonic time at which a worker last took a chore or was hired */
} Crew;

void crew_init(Crew *crew, ProgressClock *last_progress);

/* Queues a chore that is not busy. Awaited chores go before the others. */
void crew_add(Crew *crew, Chore *chore, bool awaited);

/* Sets the queue going, and waits for the awaited chores. False if the deadline comes first. */
bool crew_wait(Crew *crew, double deadline);

/* The same, after which those that are late go on, but no later call waits for them. */
void crew_run(Crew *crew, double deadline);

/* Waits for a chore that was left running, as crew_run does. */
void crew_await(Crew *crew, Chore *chore, double deadline);

bool crew_is_busy(Crew *crew, const Chore *chore);
