#include "api/api.h"
#include "api/tracker_thread.h"
#include "os/clock.h"
#include "os/io.h"
#include "source/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* In seconds. */
#define USUAL_INTERVAL 0.5
#define SHORTEST_INTERVAL 0.01
#define LONGEST_INTERVAL 86400.0
#define LATEST_LASTS 5.0 /* past its interval; only a write that hangs silences the thread */

static bool is_running(const warptop_tracker *tracker)
{
    return tracker->tracked.run.depth && !tracker_thread_is_inherited(tracker);
}

static char *copy_variable(const char *name)
{
    const char *value = getenv(name);
    return value ? strdup(value) : NULL;
}

static void describe_self(TrackedUsage *tracked)
{
    Subject *subject = &tracked->run.summary.subject;
    Buffer words = {0};
    io_read_file(AT_FDCWD, "/proc/self/cmdline", &words, SNAPSHOT_TEXT_LIMIT);
    while (words.length && !words.data[words.length - 1])
        buffer_truncate(&words, words.length - 1);
    subject_set_command(subject, (Span){buffer_text(&words), words.length});
    buffer_free(&words);

    subject->is_rank = source_own_rank() >= 0;
    tracked->visible = visibility_read(copy_variable);
    tracked->tree.root = TREE_OF_MONITOR;
}

/* Its command line is not read here, as that blocks on a process that is stuck in the driver. */
static bool describe_other(TrackedUsage *tracked, int pid, Error *error)
{
    Subject *subject = &tracked->run.summary.subject;
    text_format(subject->command, sizeof subject->command, "process %d", pid);
    tracked->tree.root = pid;
    return (pid > 0 && source_process_is_running(pid)) ||
           error_set(error, ERROR_USAGE, "there is no process %d", pid);
}

static bool open_recording(warptop_tracker *tracker, int fd, Error *error)
{
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
        return error_set(error, ERROR_USAGE, "descriptor %d is not open for writing", fd);
    int own = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (own < 0)
        return error_set(error, ERROR_FAILURE, "cannot record: %s", strerror(errno));
    tracker->recording = descriptor_note(own);
    tracker->writer = recording_writer_open(own, &tracker->tracked.run.summary.subject);
    return tracker->writer || error_out_of_memory(error);
}

static bool prepare(warptop_tracker *tracker, int pid, double interval, int recording_fd,
                    Error *error)
{
    if (!(interval >= SHORTEST_INTERVAL && interval <= LONGEST_INTERVAL))
        return error_set(error, ERROR_USAGE, "an interval is from %g to %g seconds, not %g",
                         SHORTEST_INTERVAL, LONGEST_INTERVAL, interval);
    tracker->tracked.run.summary.subject = (Subject){SUBJECT_COMMAND, interval};
    usage_window_forget_latest(&tracker->tracked.window);
    if (pid == 0 || pid == getpid())
        describe_self(&tracker->tracked);
    else if (!describe_other(&tracker->tracked, pid, error))
        return false;
    return recording_fd == -1 || open_recording(tracker, recording_fd, error);
}

warptop_code warptop_tracker_start(int pid, double interval, int recording_fd,
                                   warptop_tracker **tracker)
{
    warptop_tracker *fresh = *tracker = calloc(1, sizeof *fresh);
    if (!fresh)
        return api_out_of_memory();

    Error error = {0};
    if (prepare(fresh, pid, interval == 0 ? USUAL_INTERVAL : interval, recording_fd, &error)) {
        tracker_thread_lock();
        period_begin(&fresh->tracked.run, clock_monotonic());
        if (tracker_thread_join(fresh, &error))
            tracker_thread_await_sample();
        tracker_thread_unlock();
    }
    if (error.kind) {
        if (fresh->writer)
            recording_writer_close(fresh->writer, &fresh->tracked.run.summary.subject);
        tracked_usage_free(&fresh->tracked);
        free(fresh);
        *tracker = NULL;
    }
    return api_report(&error);
}

static warptop_code refuse_null(void)
{
    return api_fail(WARPTOP_ERROR_USAGE, "there is no tracker, or no name");
}

/* At Yama's scope 1 a process may read only its descendants, and the sampler has none. A process
 * can name one other that may read it, but cannot ask which it has named, so that is not done here.
 */
static const char *cure_under_yama(void)
{
    Buffer scope = {0};
    io_read_file(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", &scope, 16);
    bool forbids = text_starts_with(buffer_text(&scope), "1");
    buffer_free(&scope);
    if (!forbids)
        return NULL;
    return "Run ctypes.CDLL(None).prctl(0x59616d61, os.getpid(), 0, 0, 0) first: that is "
           "PR_SET_PTRACER, which lets this process's children read it in place of any tracer that "
           "it has named. To read its workers too, use 'warptop run --why' on a script, or have "
           "root set kernel.yama.ptrace_scope=0";
}

warptop_code warptop_tracker_sample_stacks(warptop_tracker *tracker)
{
    if (!tracker)
        return refuse_null();
    TrackedUsage *tracked = &tracker->tracked;
    bool is_self = tracked->tree.root == TREE_OF_MONITOR;
    const char *cure = is_self ? cure_under_yama() : NULL;
    int root = is_self ? getpid() : tracked->tree.root;

    Error error = {0};
    tracker_thread_lock();
    tracked->yama_cure = cure;
    if (!is_running(tracker))
        error_set(&error, ERROR_USAGE, "stacks cannot be sampled: the tracker has stopped");
    else if (tracked->followed.count || ARRAY_ADD(tracked->followed, root))
        tracker_thread_hurry();
    else
        error_out_of_memory(&error);
    tracker_thread_unlock();
    return api_report(&error);
}

warptop_code warptop_tracker_check(warptop_tracker *tracker)
{
    if (!tracker)
        return refuse_null();
    if (tracker_thread_is_inherited(tracker))
        return api_fail(WARPTOP_ERROR_FAILURE, "a tracker has no readings in a forked process, "
                                               "which may start one of its own");
    tracker_thread_lock();
    warptop_code code =
        api_report(tracker->failure.kind ? &tracker->failure : &tracker->tracked.blindness);
    tracker_thread_unlock();
    return code;
}

static WindowFigures close_window(warptop_tracker *tracker)
{
    TrackedUsage *tracked = &tracker->tracked;
    tracker_thread_lock();
    if (tracker_thread_is_inherited(tracker))
        tracked->window = (UsageWindow){0};
    double age = clock_monotonic() - tracked->window.latest_uptime;
    if (tracker_thread_is_inherited(tracker) ||
        (is_running(tracker) && age > tracked->run.summary.subject.interval + LATEST_LASTS))
        usage_window_forget_latest(&tracked->window);
    WindowFigures figures = usage_window_close(&tracked->window);
    tracker_thread_unlock();
    return figures;
}

static warptop_value find_figure(const WindowFigures *figures, const char *key)
{
    const struct {
        const char *key;
        Value value;
    } named[] = {
        {"gpu/sm_percent", figures->sm_percent},
        {"gpu/memory_bytes", figures->memory_bytes},
        {"gpu/memory_peak_bytes", figures->memory_peak_bytes},
        {"gpu/memory_run_peak_bytes", figures->memory_run_peak_bytes},
        {"gpu/device_util_percent", figures->device_util_percent},
        {"gpu/device_memory_total_bytes", figures->device_memory_total_bytes},
    };
    TABLE_EACH (figure, named)
        if (text_equal(figure->key, key))
            return api_value(UNIT_NUMBER, figure->value);
    return api_not_found();
}

warptop_code warptop_tracker_read(warptop_tracker *tracker, const char *const *keys, size_t count,
                                  warptop_value *values)
{
    WindowFigures figures = tracker ? close_window(tracker) : (WindowFigures){0};
    for (size_t i = 0; i < count; i++)
        values[i] = tracker && keys[i] ? find_figure(&figures, keys[i]) : api_not_found();
    return warptop_tracker_check(tracker);
}

warptop_code warptop_tracker_begin_phase(warptop_tracker *tracker, const char *name)
{
    if (!tracker || !name)
        return refuse_null();
    Error error = {0};
    tracker_thread_lock();
    Period *phase = tracked_usage_find_phase(&tracker->tracked, name);
    if (!tracker->tracked.run.depth)
        error_set(&error, ERROR_USAGE, "phase '%s' cannot begin: the tracker has stopped", name);
    else if ((phase || (phase = tracked_usage_add_phase(&tracker->tracked, name, &error))) &&
             period_begin(phase, clock_monotonic()) && is_running(tracker))
        tracker_thread_hurry();
    tracker_thread_unlock();
    return api_report(&error);
}

warptop_code warptop_tracker_end_phase(warptop_tracker *tracker, const char *name)
{
    if (!tracker || !name)
        return refuse_null();
    Error error = {0};
    tracker_thread_lock();
    Period *phase = tracked_usage_find_phase(&tracker->tracked, name);
    if (!phase || !phase->depth)
        error_set(&error, ERROR_USAGE, "no phase called '%s' is going on", name);
    else if (period_end(phase, clock_monotonic()) && is_running(tracker))
        tracker_thread_hurry();
    tracker_thread_unlock();
    return api_report(&error);
}

warptop_code warptop_tracker_summarize(warptop_tracker *tracker, const char *phase,
                                       warptop_summary **summary)
{
    *summary = NULL;
    if (!tracker)
        return refuse_null();
    warptop_summary *result = calloc(1, sizeof *result);
    if (!result)
        return api_out_of_memory();

    Error error = {0};
    tracker_thread_lock();
    const Period *period =
        phase ? tracked_usage_find_phase(&tracker->tracked, phase) : &tracker->tracked.run;
    if (!period)
        error_set(&error, ERROR_USAGE, "there has been no phase called '%s'", phase);
    else if (!period_sum_up(period, clock_monotonic(), &result->summary))
        error_out_of_memory(&error);
    tracker_thread_unlock();
    if (error.kind)
        warptop_summary_free(result);
    else
        *summary = result;
    return api_report(&error);
}

static void stop(warptop_tracker *tracker)
{
    double now = clock_monotonic();
    if (is_running(tracker))
        tracker_thread_await_sample();
    bool leaves = is_running(tracker); /* unless another thread has stopped it meanwhile */
    tracked_usage_end(&tracker->tracked, now);
    if (leaves)
        tracker_thread_await_leaving(tracker);
}

warptop_code warptop_tracker_stop(warptop_tracker *tracker)
{
    if (!tracker)
        return refuse_null();
    tracker_thread_lock();
    stop(tracker);
    tracker_thread_unlock();
    return warptop_tracker_check(tracker);
}

void warptop_tracker_free(warptop_tracker *tracker)
{
    if (!tracker)
        return;
    tracker_thread_lock();
    stop(tracker);
    tracker_thread_release(tracker);
    tracker_thread_unlock();
}
