#include "probe/stacks/python/reader.h"

#include "base/text.h"
#include "os/io.h"
#include "probe/stacks/python/thread_ids.h"
#include "probe/stacks/python/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    LARGEST_AUXV = 4096,
    MOST_THREADS_LISTED = 8192,
    MOST_THREADS_WALKED = 4 * STACK_MOST_THREADS, /* some have no stack */
    MOST_FRAMES_WALKED = 1 << 17,                 /* in one read */
#ifdef __x86_64__
    ID_IN_PTHREAD = 720, /* where glibc keeps a thread's id */
#else
    ID_IN_PTHREAD = 208,
#endif
};

typedef struct {
    Address state, pthread;
    int own_id; /* as the process numbers it; 0 before 3.11 */
    bool is_main;
} Thread;

struct PythonReader {
    int process, memory;  /* /proc/PID, and its mem */
    Buffer auxv, scratch; /* the first as it was on opening */
    Address main_globals; /* those of the program's own module, once they have been seen */
    PythonRuntime runtime;
    ARRAY(Thread) threads;
    ThreadIds ids;
    CodeCache codes;
    Walker walker;
};

static bool fail_to_look(Error *error, int failure)
{
    if (failure == ENOENT || failure == ESRCH)
        return error_set(error, ERROR_FAILURE, "it has ended");
    error_set(error, ERROR_FAILURE, "its memory cannot be read: %s", strerror(failure));
    error->cause = failure == EACCES || failure == EPERM ? CAUSE_DENIED : CAUSE_OTHER;
    return false;
}

/* Returns 0 or an errno value. */
static int open_process(PythonReader *reader, int procfs, int pid)
{
    char name[16];
    text_format(name, sizeof name, "%d", pid);
    reader->process = openat(procfs, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (reader->process < 0)
        return errno;
    int failure = io_read_file(reader->process, "auxv", &reader->auxv, LARGEST_AUXV);
    if (failure)
        return failure;
    reader->memory = openat(reader->process, "mem", O_RDONLY | O_CLOEXEC);
    return reader->memory < 0 ? errno : 0;
}

PythonReader *python_reader_open(int procfs, int pid, Error *error)
{
    PythonReader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        error_out_of_memory(error);
        return NULL;
    }
    reader->memory = -1;
    int failure = open_process(reader, procfs, pid);
    if (failure ? !fail_to_look(error, failure)
                : !python_runtime_find(&reader->runtime, reader->process, reader->memory,
                                       &reader->auxv, error)) {
        python_reader_close(reader);
        return NULL;
    }
    reader->ids.process = reader->process;
    reader->codes.runtime = reader->walker.runtime = &reader->runtime;
    reader->walker.codes = &reader->codes;
    reader->walker.pages.memory = reader->memory;
    return reader;
}

void python_reader_close(PythonReader *reader)
{
    if (!reader)
        return;
    if (reader->process >= 0)
        close(reader->process);
    if (reader->memory >= 0)
        close(reader->memory);
    buffer_free(&reader->auxv);
    buffer_free(&reader->scratch);
    ARRAY_FREE(reader->threads);
    thread_ids_free(&reader->ids);
    code_cache_free(&reader->codes);
    walker_free(&reader->walker);
    free(reader);
}

/* An exec usually ends the memory that was opened. But a child of vfork leaves that to its parent,
 * and only its auxv shows the change. */
static bool runs_same_program(PythonReader *reader)
{
    uint8_t byte;
    return memory_read(reader->memory, reader->runtime.address, &byte, sizeof byte) &&
           io_read_file(reader->process, "auxv", &reader->scratch, LARGEST_AUXV) == 0 &&
           span_equal((Span){reader->scratch.data, reader->scratch.length},
                      (Span){reader->auxv.data, reader->auxv.length});
}

/* Those of the main interpreter, newest first. */
static void list_threads(PythonReader *reader)
{
    const PythonLayout *layout = &reader->runtime.layout;
    Address runtime = reader->runtime.address;
    Address main_thread = memory_word(reader->memory, runtime + layout->runtime.main_thread);
    Address interpreter = memory_word(reader->memory, runtime + layout->runtime.main_interpreter);
    Address state = memory_word(reader->memory, interpreter + layout->interpreter.threads_head);
    size_t size = MAX(layout->thread.thread_id, layout->thread.native_thread_id) + sizeof(Address);
    uint8_t bytes[LARGEST_STRUCT];

    reader->threads.count = 0;
    while (interpreter && state && reader->threads.count < MOST_THREADS_LISTED &&
           memory_read(reader->memory, state, bytes, size)) {
        Thread thread = {state, word_at(bytes, layout->thread.thread_id)};
        thread.is_main = thread.pthread == main_thread;
        if (layout->thread.native_thread_id)
            thread.own_id = int_at(bytes, layout->thread.native_thread_id);
        state = word_at(bytes, layout->thread.next);
        if (!ARRAY_ADD(reader->threads, thread) ||
            state == reader->threads.items[reader->threads.count / 2].state) /* a cycle */
            break;
    }
}

/* Python has no id before 3.11, and some releases keep the parent's after a fork. */
static int thread_id_of(PythonReader *reader, const Thread *thread)
{
    int id = thread_ids_find(&reader->ids, thread->own_id);
    if (!id && memory_read(reader->memory, thread->pthread + ID_IN_PTHREAD, &id, sizeof id))
        return thread_ids_find(&reader->ids, id);
    return id;
}

/* False for the frames that Python's own tracebacks skip: those that have not begun, and shims. */
static bool describe(PythonReader *reader, const PythonFrame *frame, ThreadFrame *result)
{
    const Code *code = frame->is_entry ? NULL : code_cache_get(&reader->codes, frame->code);
    int64_t index;
    if (!code || !python_frame_locate(frame, &reader->runtime, code, &index) ||
        (index < code->first_traceable && !frame->is_generator))
        return false;
    *result = (ThreadFrame){
        .function = code->function,
        .file = code->file,
        .line = line_table_find(&code->lines, reader->runtime.layout.minor, index),
        .is_library = code->origin == ORIGIN_GENERATED ? frame->globals != reader->main_globals
                                                       : code->origin == ORIGIN_LIBRARY,
    };
    return true;
}

/* They tell the code of `python -c` from what libraries generate, as both are in "<string>". */
static void note_main_globals(PythonReader *reader)
{
    const FrameChain *chain = &reader->walker.chain;
    size_t count = chain->count;
    while (count && chain->items[count - 1].is_entry)
        count--;
    const Code *code = count ? code_cache_get(&reader->codes, chain->items[count - 1].code) : NULL;
    if (code && code->origin != ORIGIN_LIBRARY)
        reader->main_globals = chain->items[count - 1].globals;
}

/* Describes the walker's chain from both ends, so that a deep one loses its middle. */
static void add_frames(PythonReader *reader, ProcessStacks *stacks)
{
    const FrameChain *chain = &reader->walker.chain;
    ThreadFrame outer[STACK_MOST_FRAMES / 2], frame;
    size_t outer_count = 0, end = chain->count;
    while (end && outer_count < COUNT_OF(outer))
        outer_count += describe(reader, &chain->items[--end], &outer[outer_count]);
    for (size_t i = 0, count = outer_count; i < end && count < STACK_MOST_FRAMES; i++)
        count += describe(reader, &chain->items[i], &frame) && ARRAY_ADD(stacks->frames, frame);
    while (outer_count && ARRAY_ADD(stacks->frames, outer[outer_count - 1]))
        outer_count--;
}

static void add_stack(PythonReader *reader, const Thread *thread, ProcessStacks *stacks)
{
    walker_walk(&reader->walker, thread->state);
    if (thread->is_main)
        note_main_globals(reader);
    size_t first = stacks->frames.count;
    add_frames(reader, stacks);
    if (stacks->frames.count > first)
        ARRAY_ADD(stacks->threads, (ThreadStack){thread_id_of(reader, thread), thread->is_main,
                                                 first, stacks->frames.count - first});
}

/* The main thread comes first, and then the others from the oldest. */
static void add_stacks(PythonReader *reader, ProcessStacks *stacks)
{
    const Thread *main_thread = NULL;
    ARRAY_EACH (thread, reader->threads)
        if (thread->is_main)
            main_thread = thread;
    if (main_thread)
        add_stack(reader, main_thread, stacks);

    size_t count = reader->threads.count;
    for (size_t i = 1; i <= MIN(count, MOST_THREADS_WALKED); i++) {
        const Thread *thread = &reader->threads.items[count - i];
        if (!thread->is_main && stacks->threads.count < STACK_MOST_THREADS)
            add_stack(reader, thread, stacks);
    }
}

bool python_reader_read(PythonReader *reader, ProcessStacks *stacks, Error *error)
{
    process_stacks_clear(stacks);
    if (!runs_same_program(reader))
        return error_set(error, ERROR_FAILURE, "it has ended, or runs another program");
    code_cache_begin_round(&reader->codes);
    reader->walker.frames_left = MOST_FRAMES_WALKED;
    list_threads(reader);
    add_stacks(reader, stacks);
    return true;
}
