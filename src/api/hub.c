#include "api/hub.h"

#include "os/clock.h"
#include "watch/monitor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* In seconds. */
#define SAMPLE_PATIENCE 0.5 /* by which the driver may delay a caller */
#define CLOSE_PATIENCE 2.0  /* and a recording's file system */
#define RETRY_DELAY 10.0    /* before a new tracker looks again for a driver that was missing */
#define LINGER 30.0         /* for the next tracker, which is spared the driver's start */

#define TRACKING_GROUPS (GROUPS_FOR_FINDINGS | GROUP_ENERGY | GROUP_ANCESTORS)

typedef struct {
    unsigned forks; /* since the library was loaded */
    bool is_running;
    int alarm;                         /* an eventfd that wakes the thread */
    pthread_cond_t changed;            /* after a sample, a failure or a tracker's leaving */
    ARRAY(warptop_tracker *) trackers; /* only the thread takes any out */
    Monitor monitor;                   /* once it has a source, only the thread uses it */
    Error failure;                     /* why it has none */
    bool is_late;                      /* the driver has kept a caller waiting in vain */

    /* Monotonic. */
    double sampled_at, wanted_after, follow_up_at, retry_at, retire_at;
} Hub;

static Hub hub;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void hub_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The thread is not in the child, and the sampler is the parent's. What they held is let be. */
static void reset_after_fork(void)
{
    hub = (Hub){.forks = hub.forks + 1};
    hub_unlock();
}

static void prepare_for_forks(void)
{
    pthread_atfork(hub_lock, hub_unlock, reset_after_fork);
}

void hub_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    pthread_mutex_lock(&lock);
}

bool hub_is_inherited(const warptop_tracker *tracker)
{
    return tracker->forks != hub.forks;
}

void hub_release(warptop_tracker *tracker)
{
    if (--tracker->holders && !hub_is_inherited(tracker))
        return;
    tally_free(&tracker->tally);
    free(tracker);
}

static Demand combined_demand(void)
{
    Demand demand = {.groups = TRACKING_GROUPS, .interval = INFINITY, .patience = ROUND_PATIENCE};
    ARRAY_EACH (tracker, hub.trackers) {
        demand.interval = MIN(demand.interval, (*tracker)->tally.run.summary.subject.interval);
        demand.groups |= (*tracker)->writer ? RECORDING_GROUPS : 0;
    }
    return demand;
}

static void note_write(warptop_tracker *tracker, int failure)
{
    if (failure && !tracker->failure.kind)
        error_set(&tracker->failure, ERROR_FAILURE, "the recording has stopped: %s",
                  strerror(failure));
}

static void share_snapshot(const Snapshot *snapshot)
{
    Snapshot part = {0};
    for (size_t i = 0; i < hub.trackers.count;
         i++) { /* more may join while one's file is written */
        warptop_tracker *tracker = hub.trackers.items[i];
        if (!tally_add(&tracker->tally, snapshot, &part) || !tracker->writer)
            continue;
        hub_unlock();
        int failure = recording_writer_add(tracker->writer, &part);
        hub_lock();
        note_write(tracker, failure);
    }
    snapshot_free(&part);
    hub.sampled_at = snapshot->uptime;
    hub.is_late &= snapshot_has_finding(snapshot, FINDING_DRIVER_HUNG, NULL);
}

static void share_failure(warptop_tracker *tracker)
{
    if (!tracker->failure.kind)
        error_set(&tracker->failure, hub.failure.kind, "GPU use is not measured: %s",
                  hub.failure.message);
}

/* Ending a sampler takes a moment, in which callers may come and start another. */
static void close_source(void)
{
    Monitor monitor = hub.monitor;
    hub.monitor = (Monitor){0};
    hub_unlock();
    monitor_close(&monitor);
    hub_lock();
}

static void attend_source(void)
{
    double now = clock_monotonic();
    if (now >= hub.follow_up_at) {
        hub.wanted_after = now;
        hub.follow_up_at = INFINITY;
    }
    hub.monitor.source->demand = combined_demand();
    if (hub.sampled_at < hub.wanted_after)
        source_hurry(hub.monitor.source);

    Error error = {0};
    hub_unlock();
    SourceEvent event = monitor_step(&hub.monitor, &error);
    hub_lock();
    if (event == SOURCE_SNAPSHOT) {
        share_snapshot(&hub.monitor.snapshot);
        if (hub.sampled_at < hub.wanted_after)
            eventfd_write(hub.alarm, 1);
    } else if (event == SOURCE_FAILED) {
        hub.failure = error;
        hub.retry_at = now + RETRY_DELAY;
        ARRAY_EACH (tracker, hub.trackers)
            share_failure(*tracker);
        close_source();
    }
}

static void close_recording(warptop_tracker *tracker)
{
    Subject ended = {.run_seconds = value_number(tracker->tally.run.seconds)};
    hub_unlock();
    int failure = recording_writer_close(tracker->writer, &ended);
    hub_lock();
    tracker->writer = NULL;
    note_write(tracker, failure);
}

static void see_off_ended(void)
{
    for (size_t i = hub.trackers.count; i-- > 0;) {
        warptop_tracker *tracker = hub.trackers.items[i];
        if (tracker->tally.run.depth)
            continue;
        if (tracker->writer)
            close_recording(tracker);
        hub.trackers.items[i] = hub.trackers.items[--hub.trackers.count];
        hub.retire_at = clock_monotonic() + LINGER;
        hub_release(tracker);
    }
}

static void wait_for_work(void)
{
    const Source *source = hub.trackers.count ? hub.monitor.source : NULL;
    double deadline = source               ? MIN(source->wake_at, hub.follow_up_at)
                      : hub.trackers.count ? INFINITY
                                           : hub.retire_at;
    struct pollfd inputs[] = {{hub.alarm, POLLIN, 0}, {source ? source->fd : -1, POLLIN, 0}};
    hub_unlock();
    poll(inputs, COUNT_OF(inputs), clock_milliseconds_until(deadline));
    if (inputs[0].revents)
        eventfd_read(inputs[0].fd, &(eventfd_t){0});
    hub_lock();
}

static void *run_hub(void *unused)
{
    pthread_setname_np(pthread_self(), "warptop");
    hub_lock();
    while (hub.trackers.count || clock_monotonic() < hub.retire_at) {
        if (hub.trackers.count && hub.monitor.source)
            attend_source();
        see_off_ended();
        pthread_cond_broadcast(&hub.changed);
        wait_for_work();
    }
    close(hub.alarm);
    ARRAY_FREE(hub.trackers);
    hub.is_running = hub.is_late = false;
    close_source();
    hub_unlock();
    return unused;
}

/* With every signal blocked, the thread takes none that are meant for the process, and a closed
 * pipe or a file size limit is only an error to it. Returns 0 or an errno value. */
static int start_thread(void)
{
    if ((hub.alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return errno;
    clock_condition_init(&hub.changed);

    sigset_t all;
    sigset_t callers;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int failure = pthread_create(&thread, NULL, run_hub, NULL);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (failure)
        close(hub.alarm);
    else
        pthread_detach(thread);
    hub.is_running = !failure;
    return failure;
}

bool hub_join(warptop_tracker *tracker, Error *error)
{
    int failure = hub.is_running ? 0 : start_thread();
    if (failure || !ARRAY_ADD(hub.trackers, tracker))
        return error_set(error, ERROR_FAILURE, "cannot start the thread that samples: %s",
                         strerror(failure ? failure : ENOMEM));
    tracker->forks = hub.forks;
    tracker->holders = 2;
    if (!hub.monitor.source && clock_monotonic() >= hub.retry_at)
        hub.monitor = (Monitor){
            .source = source_open_spawned(combined_demand(), START_PATIENCE, &hub.failure),
            .analyst.window = ANALYST_UNLIMITED,
            .filter_checked = true,
        };
    if (!hub.monitor.source)
        share_failure(tracker);
    return true;
}

void hub_hurry(void)
{
    hub.wanted_after = clock_monotonic();
    hub.follow_up_at = hub.wanted_after + STRETCH_SHORTEST;
    eventfd_write(hub.alarm, 1);
}

/* Returns false once the deadline has passed. */
static bool await_change(double deadline)
{
    struct timespec until = clock_timespec(deadline);
    return pthread_cond_timedwait(&hub.changed, &lock, &until) != ETIMEDOUT;
}

void hub_await_sample(void)
{
    hub_hurry();
    double asked_at = hub.wanted_after;
    while (hub.monitor.source && !hub.is_late && hub.sampled_at < asked_at)
        if (!await_change(asked_at + SAMPLE_PATIENCE))
            hub.is_late = true;
}

void hub_await_leaving(warptop_tracker *tracker)
{
    eventfd_write(hub.alarm, 1);
    double deadline = clock_monotonic() + CLOSE_PATIENCE;
    while (tracker->writer && await_change(deadline))
        continue;
    note_write(tracker, tracker->writer ? ETIMEDOUT : 0);
}
