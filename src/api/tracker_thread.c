#include "api/tracker_thread.h"

#include "os/clock.h"
#include "watch/watch.h"

#include "os/poller.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* In seconds. */
#define SAMPLE_TIMEOUT 0.5 /* the longest that a caller waits for the driver */
#define CLOSE_TIMEOUT 2.0  /* the longest that it waits for a recording to be closed */
#define RETRY_DELAY 10.0   /* before a new tracker looks again for a driver that was missing */
#define LINGER 30.0        /* the sampler stays this long, so that a new tracker starts at once */

#define TRACKING_GROUPS (GROUPS_FOR_FINDINGS | GROUP_ENERGY)

typedef struct {
    unsigned forks; /* since the library was loaded */
    bool is_running;
    Descriptor alarm;                  /* wakes the thread */
    pthread_cond_t changed;            /* after a sample, a failure or a tracker's leaving */
    ARRAY(warptop_tracker *) trackers; /* only the thread takes any out */
    Watch watch;                       /* once it has a source, only the thread uses it */
    Error failure;                     /* why it has none */
    bool is_late;                      /* a caller's wait for a sample has timed out */

    /* Monotonic. */
    double sampled_at, wanted_after, follow_up_at, retry_at, retire_at;
} TrackerThread;

static TrackerThread shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void tracker_thread_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A forked child has no tracker thread, and the sampler is the parent's. Their memory is not freed.
 */
static void reset_after_fork(void)
{
    shared = (TrackerThread){.forks = shared.forks + 1};
    tracker_thread_unlock();
}

static void prepare_for_forks(void)
{
    pthread_atfork(tracker_thread_lock, tracker_thread_unlock, reset_after_fork);
}

void tracker_thread_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    pthread_mutex_lock(&lock);
}

bool tracker_thread_is_inherited(const warptop_tracker *tracker)
{
    return tracker->forks != shared.forks;
}

void tracker_thread_release(warptop_tracker *tracker)
{
    if (--tracker->holders && !tracker_thread_is_inherited(tracker))
        return;
    tracked_usage_free(&tracker->tracked);
    free(tracker);
}

static Demand combined_demand(void)
{
    Demand demand = {.groups = TRACKING_GROUPS, .rows = ROWS_ANCESTORS, .interval = INFINITY};
    ARRAY_EACH (tracker, shared.trackers) {
        demand.interval = MIN(demand.interval, (*tracker)->tracked.run.summary.subject.interval);
        demand.groups |= (*tracker)->writer ? RECORDING_GROUPS : 0;
        demand.groups |= (*tracker)->tracked.followed.count ? GROUP_STACKS : 0;
    }
    source_set_timeouts(&demand, 0, false);
    return demand;
}

static void note_write(warptop_tracker *tracker, int failure)
{
    if (failure && !tracker->failure.kind)
        error_set(&tracker->failure, ERROR_FAILURE, "the recording has stopped: %s",
                  strerror(failure));
}

static RecordingWriter *checked_writer(warptop_tracker *tracker)
{
    if (!descriptor_is_intact(&tracker->recording))
        recording_writer_disown(tracker->writer);
    return tracker->writer;
}

/* Opens another if the program has closed it. */
static int checked_alarm(void)
{
    if (!descriptor_is_intact(&shared.alarm))
        shared.alarm = descriptor_note_event(alarm_open());
    return shared.alarm.fd;
}

static void share_snapshot(const Snapshot *snapshot)
{
    Snapshot part = {0};
    for (size_t i = 0; i < shared.trackers.count;
         i++) { /* more may join while one's file is written */
        warptop_tracker *tracker = shared.trackers.items[i];
        if (!tracked_usage_add(&tracker->tracked, snapshot, &part) || !tracker->writer)
            continue;
        tracker_thread_unlock();
        int failure = recording_writer_add(checked_writer(tracker), &part);
        tracker_thread_lock();
        note_write(tracker, failure);
    }
    snapshot_free(&part);
    shared.sampled_at = snapshot->uptime;
    shared.is_late &= snapshot_has_finding(snapshot, FINDING_DRIVER_HUNG, NULL);
}

static void share_failure(warptop_tracker *tracker)
{
    if (!tracker->failure.kind)
        error_set(&tracker->failure, shared.failure.kind, "GPU use is not measured: %s",
                  error_text(&shared.failure).text);
}

/* Ending a sampler takes a moment, in which callers may come and start another. */
static void close_source(void)
{
    Watch watch = shared.watch;
    shared.watch = (Watch){0};
    tracker_thread_unlock();
    watch_close(&watch);
    tracker_thread_lock();
}

static void follow_stacks(Source *source)
{
    PidList pids = {0};
    ARRAY_EACH (tracker, shared.trackers)
        ARRAY_EACH (pid, (*tracker)->tracked.followed)
            ARRAY_ADD(pids, *pid);
    source_follow_stacks(source, 0, &pids);
    ARRAY_FREE(pids);
}

static void steer_source(Source *source)
{
    double now = clock_monotonic();
    if (now >= shared.follow_up_at) {
        shared.wanted_after = now;
        shared.follow_up_at = INFINITY;
    }
    source_set_demand(source, combined_demand());
    follow_stacks(source);
    if (shared.sampled_at < shared.wanted_after)
        source_hurry(source);
}

/* Waits for a sample or for the alarm. */
static void attend_source(void)
{
    Watch *watch = shared.trackers.count && shared.watch.source ? &shared.watch : NULL;
    if (watch)
        steer_source(watch->source);
    Wakeup alarm = {checked_alarm(), watch                   ? shared.follow_up_at
                                     : shared.trackers.count ? INFINITY
                                                             : shared.retire_at};

    Error error = {0};
    tracker_thread_unlock();
    SourceEvent event = watch_wait(watch, &alarm, &error);
    tracker_thread_lock();
    if (alarm.has_input)
        alarm_silence(checked_alarm());
    if (event == SOURCE_SNAPSHOT) {
        share_snapshot(&shared.watch.snapshot);
    } else if (event == SOURCE_FAILED) {
        shared.failure = error;
        shared.retry_at = clock_monotonic() + RETRY_DELAY;
        ARRAY_EACH (tracker, shared.trackers)
            share_failure(*tracker);
        close_source();
    }
}

static void close_recording(warptop_tracker *tracker)
{
    Subject ended = {.run_seconds = value_number(tracker->tracked.run.seconds)};
    tracker_thread_unlock();
    int failure = recording_writer_close(checked_writer(tracker), &ended);
    tracker_thread_lock();
    tracker->writer = NULL;
    note_write(tracker, failure);
}

static void remove_ended(void)
{
    for (size_t i = shared.trackers.count; i-- > 0;) {
        warptop_tracker *tracker = shared.trackers.items[i];
        if (tracker->tracked.run.depth)
            continue;
        if (tracker->writer)
            close_recording(tracker);
        shared.trackers.items[i] = shared.trackers.items[--shared.trackers.count];
        shared.retire_at = clock_monotonic() + LINGER;
        tracker_thread_release(tracker);
    }
}

static void *run_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "warptop");
    tracker_thread_lock();
    while (shared.trackers.count || clock_monotonic() < shared.retire_at) {
        attend_source();
        remove_ended();
        pthread_cond_broadcast(&shared.changed);
    }
    if (descriptor_is_intact(&shared.alarm))
        close(shared.alarm.fd);
    ARRAY_FREE(shared.trackers);
    shared.is_running = shared.is_late = false;
    close_source();
    tracker_thread_unlock();
    return unused;
}

/* With every signal blocked, the thread takes none that are meant for the process, and a closed
 * pipe or a file size limit is only an error to it. Returns 0 or an errno value. */
static int start_thread(void)
{
    int alarm = alarm_open();
    if (alarm < 0)
        return errno;
    shared.alarm = descriptor_note_event(alarm);
    clock_condition_init(&shared.changed);

    sigset_t all;
    sigset_t callers;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int failure = pthread_create(&thread, NULL, run_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (failure)
        close(alarm);
    else
        pthread_detach(thread);
    shared.is_running = !failure;
    return failure;
}

bool tracker_thread_join(warptop_tracker *tracker, Error *error)
{
    int failure = shared.is_running ? 0 : start_thread();
    if (failure || !ARRAY_ADD(shared.trackers, tracker))
        return error_set(error, ERROR_FAILURE, "cannot start the thread that samples: %s",
                         strerror(failure ? failure : ENOMEM));
    tracker->forks = shared.forks;
    tracker->holders = 2;
    if (!shared.watch.source && clock_monotonic() >= shared.retry_at)
        shared.watch = (Watch){
            .source = source_open_spawned(combined_demand(), &shared.failure),
            .detector.window = DETECTOR_UNLIMITED,
            .filter_checked = true,
        };
    if (!shared.watch.source)
        share_failure(tracker);
    return true;
}

void tracker_thread_hurry(void)
{
    shared.wanted_after = clock_monotonic();
    shared.follow_up_at = shared.wanted_after + PERIOD_SHORTEST;
    alarm_ring(checked_alarm());
}

/* Returns false once the deadline has passed. */
static bool await_change(double deadline)
{
    struct timespec until = clock_timespec(deadline);
    return pthread_cond_timedwait(&shared.changed, &lock, &until) != ETIMEDOUT;
}

void tracker_thread_await_sample(void)
{
    tracker_thread_hurry();
    double asked_at = shared.wanted_after;
    while (shared.watch.source && !shared.is_late && shared.sampled_at < asked_at)
        if (!await_change(asked_at + SAMPLE_TIMEOUT))
            shared.is_late = true;
}

void tracker_thread_await_leaving(warptop_tracker *tracker)
{
    alarm_ring(checked_alarm());
    double deadline = clock_monotonic() + CLOSE_TIMEOUT;
    while (tracker->writer && await_change(deadline))
        continue;
    note_write(tracker, tracker->writer ? ETIMEDOUT : 0);
}
