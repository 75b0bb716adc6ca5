#include "sampler/crew.h"

#include "os/clock.h"

#define STUCK_AFTER 0.1 /* seconds without progress, after which a worker is not counted on */

void crew_init(Crew *crew, ProgressClock *last_progress)
{
    *crew = (Crew){.last_progress = last_progress, .run_number = 1};
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->work_added, NULL);
    clock_condition_init(&crew->awaited_done);
}

static bool is_awaited(const Crew *crew, const Chore *chore)
{
    return chore->awaited_in == crew->run_number;
}

static void *work(void *argument)
{
    Crew *crew = argument;
    pthread_mutex_lock(&crew->lock);
    for (;;) {
        while (!crew->queue) {
            crew->idle_workers++;
            pthread_cond_wait(&crew->work_added, &crew->lock);
            crew->idle_workers--;
        }
        Chore *chore = crew->queue;
        crew->queue = chore->next;
        crew->last_start = clock_monotonic();

        pthread_mutex_unlock(&crew->lock);
        chore->run(chore->context);
        pthread_mutex_lock(&crew->lock);

        chore->busy = false;
        if (is_awaited(crew, chore) && --crew->awaited_count == 0)
            pthread_cond_signal(&crew->awaited_done);
    }
    return NULL;
}

void crew_add(Crew *crew, Chore *chore, bool awaited)
{
    pthread_mutex_lock(&crew->lock);
    Chore **place = &crew->queue;
    while (*place && (!awaited || is_awaited(crew, *place)))
        place = &(*place)->next;
    chore->next = *place;
    *place = chore;
    chore->busy = true;
    if (awaited) {
        chore->awaited_in = crew->run_number;
        crew->awaited_count++;
    }
    pthread_mutex_unlock(&crew->lock);
}

/* Finds a worker for the queue, unless one is making progress and so should soon be free. */
static void find_worker(Crew *crew)
{
    double now = clock_monotonic();
    double progress = crew->last_progress();
    bool is_moving = now - MAX(crew->last_start, progress) < STUCK_AFTER;
    if (!crew->queue || (crew->workers > crew->idle_workers && is_moving))
        return;
    crew->last_start = now;

    pthread_t worker;
    if (crew->idle_workers) {
        pthread_cond_signal(&crew->work_added);
    } else if (pthread_create(&worker, NULL, work, crew) == 0) {
        pthread_detach(worker);
        crew->workers++;
    }
}

bool crew_wait(Crew *crew, double deadline)
{
    pthread_mutex_lock(&crew->lock);
    find_worker(crew);
    for (double now; crew->awaited_count && (now = clock_monotonic()) < deadline;) {
        struct timespec check = clock_timespec(MIN(now + STUCK_AFTER, deadline));
        pthread_cond_timedwait(&crew->awaited_done, &crew->lock, &check);
        find_worker(crew);
    }
    bool is_done = !crew->awaited_count;
    pthread_mutex_unlock(&crew->lock);
    return is_done;
}

void crew_run(Crew *crew, double deadline)
{
    crew_wait(crew, deadline);
    pthread_mutex_lock(&crew->lock);
    crew->awaited_count = 0;
    crew->run_number++;
    pthread_mutex_unlock(&crew->lock);
}

void crew_await(Crew *crew, Chore *chore, double deadline)
{
    pthread_mutex_lock(&crew->lock);
    if (chore->busy && !is_awaited(crew, chore)) {
        chore->awaited_in = crew->run_number;
        crew->awaited_count++;
    }
    pthread_mutex_unlock(&crew->lock);
    crew_run(crew, deadline);
}

bool crew_is_busy(Crew *crew, const Chore *chore)
{
    pthread_mutex_lock(&crew->lock);
    bool busy = chore->busy;
    pthread_mutex_unlock(&crew->lock);
    return busy;
}
