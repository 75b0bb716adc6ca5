#include "probe/stacks/native/reader.h"

#include "os/clock.h"
#include "probe/stacks/native/symbols.h"
#include "probe/stacks/native/unwind.h"
#include "probe/stacks/pids.h"
#include "probe/system/stat.h"

#include <errno.h>

#define STOP_TIMEOUT 0.5 /* seconds for a thread to get a CPU and stop */

enum {
    MOST_THREADS = 8,
    MOST_REMEMBERED_FRAMES = 50000,
};

struct NativeReader {
    Procfs procfs; /* its descriptor is the caller's */
    int pid;
    double start_ticks;
    MemoryMap map;
    Objects objects;
    Symbols symbols;
    Addresses addresses;
    Capture capture;
};

static bool explain(int failure, Error *error)
{
    if (failure == ENOENT || failure == ESRCH)
        return error_set(error, ERROR_FAILURE, "it has ended");
    if (failure == ENOEXEC)
        return error_set(error, ERROR_FAILURE, "native stacks need a 64-bit x86 or Arm program");
    error_set(error, ERROR_FAILURE, "it cannot be read: %s", strerror(failure));
    error->cause = failure == EPERM || failure == EACCES ? CAUSE_DENIED : CAUSE_OTHER;
    return false;
}

/* Reading memory takes the same permission as tracing, and stops nothing. */
static int read_map(NativeReader *reader)
{
    int failure = memory_map_read(&reader->map, reader->procfs.root, reader->pid);
    if (failure || !reader->map.mappings.count)
        return failure ? failure : ESRCH;
    bool is_readable = memory_copy(reader->pid, reader->map.mappings.items->start, &(char){0}, 1);
    return is_readable || errno == EFAULT ? 0 : errno;
}

static bool check_access(NativeReader *reader, Error *error)
{
    ProcStat stat;
    if (!proc_stat_parse(procfs_read_of(&reader->procfs, reader->pid, "stat"), &stat))
        return explain(ESRCH, error);
    reader->start_ticks = stat.start_ticks;
    if (!procfs_has_our_pids(&reader->procfs))
        return error_set(error, ERROR_FAILURE, "it is outside this PID namespace");
    int failure = read_map(reader);
    return !failure || explain(failure, error);
}

NativeReader *native_reader_open(int procfs, int pid, Error *error)
{
    NativeReader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        error_out_of_memory(error);
        return NULL;
    }
    reader->procfs.root = procfs;
    reader->pid = pid;
    if (check_access(reader, error) && libdw_load(error))
        return reader;
    native_reader_close(reader);
    return NULL;
}

static bool update_objects(NativeReader *reader, Error *error)
{
    Objects *objects = &reader->objects;
    bool is_current = objects_match(objects, &reader->map);
    if (!is_current || reader->symbols.frames.count > MOST_REMEMBERED_FRAMES)
        symbols_clear(&reader->symbols);
    if (is_current)
        return true;
    objects_close(objects);
    if (objects_open(objects, reader->procfs.root, reader->pid, &reader->map) &&
        unwind_prepare(objects, &reader->capture))
        return true;
    objects_close(objects);
    return error_set(error, ERROR_FAILURE, "its executable cannot be read");
}

/* The letter that ps shows, or 0 if the thread is gone. Once the process has ended, its pid may
 * stand for another, which must not be stopped. */
static char state_of(NativeReader *reader, int thread_id)
{
    char file[32];
    text_format(file, sizeof file, "task/%d/stat", thread_id);
    ProcStat stat;
    if (!proc_stat_parse(procfs_read_of(&reader->procfs, reader->pid, file), &stat) ||
        (thread_id == reader->pid && stat.start_ticks != reader->start_ticks))
        return '\0';
    return stat.state;
}

/* The code that calls main is linked into the executable, and may have no name there. */
static void mark_startup(ThreadFrame *frames, size_t count)
{
    bool is_startup = false;
    for (ThreadFrame *frame = frames; frame < frames + count; frame++) {
        is_startup |= text_starts_with(frame->function, "__libc_start");
        frame->is_library |= is_startup || text_equal(frame->function, "_start");
    }
}

static int add_thread(NativeReader *reader, int thread_id, ProcessStacks *stacks)
{
    int failure =
        capture_thread(&reader->capture, thread_id, &reader->map, clock_monotonic() + STOP_TIMEOUT);
    if (failure)
        return failure;
    unwind_capture(&reader->objects, &reader->capture, &reader->addresses);

    ThreadStack thread = {thread_id, thread_id == reader->pid, stacks->frames.count};
    ARRAY_EACH (address, reader->addresses)
        symbols_add_frames(&reader->symbols, &reader->objects, *address, stacks);
    thread.count = stacks->frames.count - thread.first;
    if (thread.count && ARRAY_ADD(stacks->threads, thread))
        mark_startup(stacks->frames.items + thread.first, thread.count);
    return 0;
}

static void add_running_threads(NativeReader *reader, ProcessStacks *stacks)
{
    char path[32];
    text_format(path, sizeof path, "%d/task", reader->pid);
    DIR *listing = procfs_list(&reader->procfs, path);
    if (!listing)
        return;
    double deadline = clock_monotonic() + STOP_TIMEOUT;
    for (int id; stacks->threads.count < MOST_THREADS && clock_monotonic() < deadline &&
                 procfs_next_number(listing, &id);)
        if (id != reader->pid && state_of(reader, id) == 'R')
            add_thread(reader, id, stacks);
    closedir(listing);
}

bool native_reader_read(NativeReader *reader, ProcessStacks *stacks, Error *error)
{
    process_stacks_clear(stacks);
    int failure = read_map(reader);
    if (failure)
        return explain(failure, error);
    if (!update_objects(reader, error))
        return false;

    char state = state_of(reader, reader->pid);
    if (!state || state == 'Z')
        return explain(ESRCH, error);
    failure = state == 'D' ? 0 : add_thread(reader, reader->pid, stacks);
    if (failure == EPERM) /* yet its memory could be read */
        return error_set(error, ERROR_FAILURE,
                         "a debugger is attached to it, or a security policy forbids ptrace");
    if (failure && failure != ETIMEDOUT)
        return explain(failure, error);
    add_running_threads(reader, stacks);
    return true;
}

void native_reader_close(NativeReader *reader)
{
    if (!reader)
        return;
    ARRAY_FREE(reader->addresses);
    symbols_clear(&reader->symbols);
    objects_close(&reader->objects);
    memory_map_free(&reader->map);
    buffer_free(&reader->procfs.contents);
    free(reader);
}
