#include "probe/kernels/traced_process.h"

#include "os/clock.h"
#include "os/io.h"
#include "probe/kernels/faults.h"
#include "probe/system/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_SILENCE 5.0 /* seconds without a new file, where /proc cannot tell if it lives */

enum {
    DEEPEST_ANCESTRY = 64,
    LINKS_WITH_ONE_THREAD = 3, /* of /proc/PID/task */
    LARGEST_PROC_FILE = 65536
};

static int latest_first(const void *first, const void *second)
{
    return strcmp(second, first);
}

void trace_names_list(TraceNames *names, DIR *listing, size_t most)
{
    names->count = 0;
    rewinddir(listing);
    for (const struct dirent *entry; names->count < most && (entry = readdir(listing));) {
        TraceName name;
        size_t length = strspn(entry->d_name, "0123456789abcdef-");
        const char *rest = entry->d_name + length;
        text_copy_span(name.text, sizeof name.text, (Span){entry->d_name, length});
        if (length && length < sizeof name.text && (!*rest || text_equal(rest, TRACE_ERROR_SUFFIX)))
            ARRAY_ADD(*names, name);
    }
    ARRAY_SORT(*names, latest_first);
    const char *last = "";
    size_t kept = 0;
    ARRAY_EACH (name, *names) {
        if (!text_equal(name->text, last)) {
            names->items[kept] = *name;
            last = names->items[kept++].text;
        }
    }
    names->count = kept;
}

/* The tracer's pids are the kernel's, so this is always the real /proc. */
static const char *read_proc(Buffer *text, int pid, const char *file)
{
    char path[48];
    text_format(path, sizeof path, "/proc/%d/%s", pid, file);
    return io_read_file(AT_FDCWD, path, text, LARGEST_PROC_FILE) == 0 ? buffer_text(text) : NULL;
}

static bool read_stat(int pid, ProcStat *stat)
{
    Buffer text = {0};
    bool ok = proc_stat_parse(read_proc(&text, pid, "stat"), stat);
    buffer_free(&text);
    return ok;
}

static struct stat inspect_proc(int pid, const char *file)
{
    char path[48];
    struct stat info = {0};
    text_format(path, sizeof path, "/proc/%d/%s", pid, file);
    return stat(path, &info) == 0 ? info : (struct stat){0};
}

/* The last number of this line is the pid in the process's own namespace. */
static int innermost_pid(int pid)
{
    Buffer text = {0};
    const char *status = read_proc(&text, pid, "status");
    const char *numbers = status ? text_after(status, "\nNSpid:") : NULL;
    int innermost = 0;
    for (Span word; numbers && text_next_token(&numbers, "\t\n", &word);)
        if (!parse_index(word, &innermost))
            break;
    buffer_free(&text);
    return innermost;
}

static int find_pid(const TraceHeader *header, const Snapshot *snapshot)
{
    if (!header->pid_namespace || header->pid_namespace == inspect_proc(getpid(), "ns/pid").st_ino)
        return (int)header->pid;
    for (size_t i = 0; snapshot && i < snapshot->processes.count; i++) {
        int pid = value_int(snapshot->processes.items[i].pid);
        if (inspect_proc(pid, "ns/pid").st_ino == header->pid_namespace &&
            innermost_pid(pid) == header->pid)
            return pid;
    }
    return 0;
}

/* A process whose first thread has ended looks like a zombie, but has other threads. */
static bool is_running(int pid, uint64_t start_ticks)
{
    ProcStat stat;
    return read_stat(pid, &stat) && (!start_ticks || stat.start_ticks == (double)start_ticks) &&
           (stat.state != 'Z' || inspect_proc(pid, "task").st_nlink > LINKS_WITH_ONE_THREAD);
}

static bool has_ended(const TracedFile *file)
{
    const TraceHeader *header = &file->contents.header;
    if (header->is_finished)
        return true;
    if (!file->pid)
        return clock_monotonic() - (double)header->written_at / 1e9 > LONGEST_SILENCE;

    /* Root reads everyone's files, and one user's must not speak for another's process. */
    uid_t writer = file->contents.owner;
    return !is_running(file->pid, header->start_ticks) ||
           (writer != geteuid() && writer != inspect_proc(file->pid, "").st_uid);
}

/* The errno value for which the tracer cannot write, or 0. */
static int read_error_link(int folder, const char *name)
{
    char link[NAME_MAX];
    char target[16];
    int code = 0;
    text_format(link, sizeof link, "%s" TRACE_ERROR_SUFFIX, name);
    ssize_t length = readlinkat(folder, link, target, sizeof target);
    return length > 0 && parse_index((Span){target, (size_t)length}, &code) ? code : 0;
}

void traced_process_read(TracedFile *file, DIR *listing, const char *name, const Snapshot *snapshot)
{
    const TraceHeader *header = &file->contents.header;
    int failure = trace_contents_read(&file->contents, dirfd(listing), name);
    file->pid = failure ? 0 : find_pid(header, snapshot);
    if (failure)
        parse_index((Span){name, strcspn(name, "-")}, &file->pid);
    file->has_ended = has_ended(file);
    if (file->has_ended && !header->is_finished) /* it may have written once more meanwhile */
        failure = trace_contents_read(&file->contents, dirfd(listing), name);

    int write_failure = read_error_link(dirfd(listing), name);
    file->fault = (Error){0};
    if (write_failure)
        trace_fault_of_writing(&file->fault, write_failure);
    else if (failure)
        trace_fault_of_reading(&file->fault, failure);
    else
        trace_fault_of_header(&file->fault, header);
    file->was_cut_short = false;
    if (file->has_ended)
        traced_process_end(file);
}

void traced_process_end(TracedFile *file)
{
    file->has_ended = true;
    if (file->fault.kind || file->contents.header.is_finished)
        return;
    file->was_cut_short = true;
    error_set(&file->fault, ERROR_FAILURE,
              "tracing ended abruptly, as in a kill, a crash or an exec, so the last kernels may "
              "be missing");
}

void traced_process_remove_file(DIR *listing, const char *name)
{
    char link[NAME_MAX];
    text_format(link, sizeof link, "%s" TRACE_ERROR_SUFFIX, name);
    unlinkat(dirfd(listing), name, 0);
    unlinkat(dirfd(listing), link, 0);
}

void traced_process_add_lineage(Buffer *text, int pid)
{
    ProcStat stat;
    for (int depth = 0; pid > 0 && depth < DEEPEST_ANCESTRY; depth++) {
        buffer_printf(text, "%s%d", depth ? "," : "", pid);
        pid = read_stat(pid, &stat) ? stat.ppid : 0;
    }
}

bool traced_process_any_runs(DIR *listing)
{
    TraceNames names = {0};
    TracedFile file = {.has_ended = true};
    trace_names_list(&names, listing, SIZE_MAX);
    for (size_t i = 0; i < names.count && file.has_ended; i++)
        traced_process_read(&file, listing, names.items[i].text, NULL);
    buffer_free(&file.contents.bytes);
    ARRAY_FREE(names);
    return !file.has_ended;
}
