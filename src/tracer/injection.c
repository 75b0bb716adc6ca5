/* The library's entry point, and the life of its two threads.
 *
 * One thread flushes CUPTI and the other writes the file. So a flush that hangs holds back no
 * record that has arrived, and the program's exit waits for either only for a while. */
#include "tracer/collector.h"
#include "tracer/own_process.h"
#include "tracer/trace_writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FLUSH_INTERVAL (250 * MILLISECOND)
#define SHORTEST_WRITE_INTERVAL (100 * MILLISECOND)
#define LONGEST_WRITE_INTERVAL SECOND
#define REST_PER_BYTE 10000 /* nanoseconds between writes, as the folder may be on a disk */
#define LAST_FLUSH_TIMEOUT (3 * SECOND)
#define LAST_WRITE_TIMEOUT (2 * SECOND)

#ifndef SYS_close_range /* Linux 5.9 */
#define SYS_close_range 436
#define CLOSE_RANGE_UNSHARE 2
#else
#include <linux/close_range.h>
#endif

enum {
    OWN_THREAD_COUNT = 2,
    MOST_EXITING_THREADS = 16,
};

static TraceWriter writer;
static size_t file_size;
static pthread_t writing_thread;
static pid_t traced_pid;

static Event changed;
static atomic_bool is_exiting;
static Event should_stop, flushing_ended, writing_ended; /* set in this order */

static int write_file(void)
{
    const void *contents = collector_snapshot(&file_size);
    return trace_writer_write(&writer, contents, file_size);
}

static void begin_exit(void)
{
    is_exiting = true;
    event_set(&should_stop);
}

static void end_flushing(void)
{
    event_set(&flushing_ended);
    event_set(&changed);
}

static void *keep_writing(void *unused)
{
    prctl(PR_SET_NAME, "warptop-write");
    /* With an empty table of descriptors of its own, this thread cannot write to a number that the
     * program has just closed and reused. Where the call fails, it shares the program's table. */
    syscall(SYS_close_range, 0U, ~0U, CLOSE_RANGE_UNSHARE);

    for (;;) {
        uint64_t rest =
            CLAMP(file_size * REST_PER_BYTE, SHORTEST_WRITE_INTERVAL, LONGEST_WRITE_INTERVAL);
        event_wait(&flushing_ended, rest);
        bool is_quiet = !event_wait(&changed, LONGEST_WRITE_INTERVAL);
        event_clear(&changed);
        bool is_last = event_is_set(&flushing_ended);
        int error = write_file();
        if (trace_writer_is_orphaned(error) || (is_last && (!error || is_exiting)))
            break;
        /* After pthread_exit in main, the process lives for as long as any thread does. */
        if (is_quiet && own_process_is_down_to(OWN_THREAD_COUNT))
            begin_exit();
    }
    event_set(&should_stop);
    event_set(&writing_ended);
    return unused;
}

static void *keep_flushing(void *unused)
{
    prctl(PR_SET_NAME, "warptop-flush");
    while (!event_wait(&should_stop, FLUSH_INTERVAL) && !collector_has_failed())
        collector_flush();
    if (!is_exiting)
        collector_stop();
    else if (!collector_has_failed())
        collector_finish();
    end_flushing();
    /* The last thread to end runs the exit handlers, and must have the program's descriptors. */
    pthread_join(writing_thread, NULL);
    pthread_detach(pthread_self());
    return unused;
}

static void finish_trace(void)
{
    begin_exit();
    event_wait(&flushing_ended, LAST_FLUSH_TIMEOUT);
    end_flushing();
    event_wait(&writing_ended, LAST_WRITE_TIMEOUT);
}

/* Each exit handler runs once, on whichever exiting thread reaches it. This one is registered
 * several times, to hold up other such threads: they would tear CUPTI down during the last flush.
 */
static void on_exit_of_process(void)
{
    static _Atomic pthread_t first_thread;
    if (getpid() != traced_pid) /* a forked child has the handler, but not the threads */
        return;
    int saved_errno = errno;
    pthread_t first = 0;
    if (atomic_compare_exchange_strong(&first_thread, &first, pthread_self())) {
        finish_trace();
    } else if (!pthread_equal(first, pthread_self())) {
        event_wait(&writing_ended, LAST_FLUSH_TIMEOUT + LAST_WRITE_TIMEOUT);
        system_sleep(SECOND); /* glibc is safe only if the first thread goes on alone */
    }
    errno = saved_errno;
}

/* Returns an errno value. */
static int start_threads(void)
{
    int error = pthread_create(&writing_thread, NULL, keep_writing, NULL);
    if (error)
        return error;
    pthread_t flushing_thread;
    error = pthread_create(&flushing_thread, NULL, keep_flushing, NULL);
    if (error) {
        begin_exit();
        end_flushing();
        pthread_join(writing_thread, NULL);
    }
    return error;
}

static void start(void)
{
    const char *folder = secure_getenv(TRACE_FOLDER_VARIABLE);
    if (!folder || !trace_writer_init(&writer, folder))
        return;
    bool is_tracing = collector_start(&changed);
    dlerror(); /* forgets the failures of the search for CUPTI */
    write_file();
    if (!is_tracing)
        return;

    int error = start_threads();
    if (error) {
        collector_fail(&(Fault){TRACE_NO_RESOURCES, error, "a thread"});
        collector_stop();
        write_file();
        return;
    }
    /* Handlers run in reverse order, so these come before the ones that CUPTI has registered. */
    traced_pid = getpid();
    for (int i = 0; i < MOST_EXITING_THREADS; i++)
        atexit(on_exit_of_process);
}

/* CUDA calls this within cuInit. It would unload the library if that returned 0. */
__attribute__((visibility("default"))) int InitializeInjection(void)
{
    static atomic_flag was_called = ATOMIC_FLAG_INIT; /* no lock, as CUPTI may call cuInit too */
    if (atomic_flag_test_and_set(&was_called))
        return 1;

    int saved_errno = errno, cancel_state;
    sigset_t all_signals, saved_mask; /* new threads inherit the mask, and so take no signal */
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &saved_mask);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    start();

    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
    errno = saved_errno;
    return 1;
}
