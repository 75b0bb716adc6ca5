#include "probe/stacks/join.h"

#include "base/hash.h"
#include "base/text.h"
#include "probe/stacks/native/libraries.h"

typedef struct {
    const ThreadFrame *first;
    size_t count;
} Frames;

static Frames frames_of(const ProcessStacks *stacks, const ThreadStack *thread)
{
    return thread ? (Frames){stacks->frames.items + thread->first, thread->count} : (Frames){0};
}

static const ThreadStack *find_thread(const ProcessStacks *stacks, const ThreadStack *wanted)
{
    ARRAY_EACH (thread, stacks->threads)
        if (wanted->is_main ? thread->is_main : thread->thread_id == wanted->thread_id)
            return thread;
    return NULL;
}

static Key place_key(const ThreadStack *thread, Frames frames)
{
    uint64_t hash = HASH_START;
    for (const ThreadFrame *frame = frames.first; frame < frames.first + frames.count; frame++) {
        hash = hash_bytes(hash, frame->function, strlen(frame->function));
        hash = hash_bytes(hash, &frame->line, sizeof frame->line);
    }
    return (Key){{thread->is_main ? 0 : (uint64_t)thread->thread_id, hash}};
}

void stacks_note_places(Index *places, const ProcessStacks *python)
{
    index_clear(places);
    ARRAY_EACH (thread, python->threads)
        index_add(places, place_key(thread, frames_of(python, thread)), 0);
}

/* The position of the innermost frame that executes Python code; the count if none does. */
static size_t find_evaluation(Frames native)
{
    size_t at = 0;
    while (at < native.count && !text_starts_with(native.first[at].function, "_PyEval_EvalFrame"))
        at++;
    return at;
}

/* Drops the frames from the start of the interpreter on, if there is one. */
static Frames above_interpreter(Frames native)
{
    size_t end = find_evaluation(native);
    if (end < native.count)
        return (Frames){native.first, end};
    for (size_t i = 0; i < native.count; i++) /* parts of a stripped function have no name */
        if (libraries_have_interpreter(native.first[i].file))
            return (Frames){native.first, i};
    return native;
}

static void add_thread(ProcessStacks *joined, ThreadStack thread, Frames native, Frames python)
{
    thread.first = joined->frames.count;
    if (python.count)
        native = above_interpreter(native);
    for (size_t i = 0; i < native.count; i++)
        if (!python.count || !libraries_have_interpreter(native.first[i].file))
            ARRAY_ADD(joined->frames, native.first[i]);
    for (size_t i = 0; i < python.count; i++)
        ARRAY_ADD(joined->frames, python.first[i]);

    thread.count = joined->frames.count - thread.first;
    if (thread.count > STACK_MOST_FRAMES) {
        const size_t half = STACK_MOST_FRAMES / 2;
        ThreadFrame *frames = joined->frames.items + thread.first;
        memmove(frames + half, frames + thread.count - half, half * sizeof *frames);
        thread.count = STACK_MOST_FRAMES;
        joined->frames.count = thread.first + thread.count;
    }
    if (thread.count && joined->threads.count < STACK_MOST_THREADS)
        ARRAY_ADD(joined->threads, thread);
}

void stacks_join(ProcessStacks *joined, const ProcessStacks *native, const ProcessStacks *python,
                 const Index *earlier)
{
    process_stacks_clear(joined);
    ARRAY_EACH (thread, native->threads) {
        Frames inner = frames_of(native, thread);
        Frames outer = frames_of(python, python ? find_thread(python, thread) : NULL);
        bool missed_python = python && !outer.count && find_evaluation(inner) < inner.count;
        bool has_moved = outer.count && !index_has(earlier, place_key(thread, outer));
        if (!missed_python)
            add_thread(joined, *thread, has_moved ? (Frames){0} : inner, outer);
    }
    if (!python)
        return;
    ARRAY_EACH (thread, python->threads)
        if (!find_thread(native, thread))
            add_thread(joined, *thread, (Frames){0}, frames_of(python, thread));
}
