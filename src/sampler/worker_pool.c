#include "sampler/worker_pool.h"

#include "os/clock.h"

#define STUCK_AFTER 0.1 /* seconds without progress, after which a worker is not counted on */

void pool_init(WorkerPool *pool, ProgressClock *last_progress)
{
    *pool = (WorkerPool){.last_progress = last_progress, .run_number = 1};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_added, NULL);
    clock_condition_init(&pool->awaited_done);
}

static bool is_awaited(const WorkerPool *pool, const WorkItem *work)
{
    return work->awaited_in == pool->run_number;
}

static void *work(void *argument)
{
    WorkerPool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        while (!pool->queue) {
            pool->idle_workers++;
            pthread_cond_wait(&pool->work_added, &pool->lock);
            pool->idle_workers--;
        }
        WorkItem *work = pool->queue;
        pool->queue = work->next;
        pool->last_start = clock_monotonic();

        pthread_mutex_unlock(&pool->lock);
        work->run(work->context);
        pthread_mutex_lock(&pool->lock);

        work->busy = false;
        if (is_awaited(pool, work) && --pool->awaited_count == 0)
            pthread_cond_signal(&pool->awaited_done);
    }
    return NULL;
}

void pool_add(WorkerPool *pool, WorkItem *work, bool awaited)
{
    pthread_mutex_lock(&pool->lock);
    WorkItem **place = &pool->queue;
    while (*place && (!awaited || is_awaited(pool, *place)))
        place = &(*place)->next;
    work->next = *place;
    *place = work;
    work->busy = true;
    if (awaited) {
        work->awaited_in = pool->run_number;
        pool->awaited_count++;
    }
    pthread_mutex_unlock(&pool->lock);
}

/* Finds a worker for the queue, unless one is making progress and so should soon be free. */
static void find_worker(WorkerPool *pool)
{
    double now = clock_monotonic();
    double progress = pool->last_progress();
    bool is_moving = now - MAX(pool->last_start, progress) < STUCK_AFTER;
    if (!pool->queue || (pool->workers > pool->idle_workers && is_moving))
        return;
    pool->last_start = now;

    pthread_t worker;
    if (pool->idle_workers) {
        pthread_cond_signal(&pool->work_added);
    } else if (pthread_create(&worker, NULL, work, pool) == 0) {
        pthread_detach(worker);
        pool->workers++;
    }
}

bool pool_wait(WorkerPool *pool, double deadline)
{
    pthread_mutex_lock(&pool->lock);
    find_worker(pool);
    for (double now; pool->awaited_count && (now = clock_monotonic()) < deadline;) {
        struct timespec check = clock_timespec(MIN(now + STUCK_AFTER, deadline));
        pthread_cond_timedwait(&pool->awaited_done, &pool->lock, &check);
        find_worker(pool);
    }
    bool is_done = !pool->awaited_count;
    pthread_mutex_unlock(&pool->lock);
    return is_done;
}

void pool_run(WorkerPool *pool, double deadline)
{
    pool_wait(pool, deadline);
    pthread_mutex_lock(&pool->lock);
    pool->awaited_count = 0;
    pool->run_number++;
    pthread_mutex_unlock(&pool->lock);
}

void pool_await(WorkerPool *pool, WorkItem *work, double deadline)
{
    pthread_mutex_lock(&pool->lock);
    if (work->busy && !is_awaited(pool, work)) {
        work->awaited_in = pool->run_number;
        pool->awaited_count++;
    }
    pthread_mutex_unlock(&pool->lock);
    pool_run(pool, deadline);
}

bool pool_is_busy(WorkerPool *pool, const WorkItem *work)
{
    pthread_mutex_lock(&pool->lock);
    bool busy = work->busy;
    pthread_mutex_unlock(&pool->lock);
    return busy;
}
