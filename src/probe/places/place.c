#include "probe/places/place.h"

#include "base/text.h"

static size_t count_below_user(const ChosenThread *thread)
{
    size_t depth = 0;
    while (depth < thread->count && thread->frames[depth].is_library)
        depth++;
    return depth;
}

static bool is_function(const ThreadFrame *frame, const char *file, const char *name)
{
    return strstr(frame->file, file) && text_equal(frame_bare_name(frame), name);
}

static bool begins_worker(const ThreadFrame *frame)
{
    return is_function(frame, "/torch/utils/data/", "_worker_loop") ||
           is_function(frame, "/multiprocessing/process.py", "run");
}

/* A forked worker's stack goes on with the frames that its parent had at the fork. */
static ChosenThread cut_inherited(const ProcessStacks *stacks, const ThreadStack *stack)
{
    ChosenThread thread = {stack->thread_id, stacks->frames.items + stack->first};
    while (thread.count < stack->count && !begins_worker(&thread.frames[thread.count++]))
        continue;
    return thread;
}

/* Ray and Dask run the user's code on a thread of their own, and some scripts only join one. */
static bool runs_users_code(const ChosenThread *thread)
{
    size_t depth = count_below_user(thread);
    const ThreadFrame *call = depth ? &thread->frames[depth - 1] : NULL;
    return depth < thread->count && !(call && (is_function(call, "/threading.py", "join") ||
                                               strstr(call->file, "/concurrent/futures/")));
}

bool place_choose_thread(const ProcessStacks *stacks, ChosenThread *chosen)
{
    int best = -1;
    ARRAY_EACH (stack, stacks->threads) {
        ChosenThread thread = cut_inherited(stacks, stack);
        int merit = 2 * runs_users_code(&thread) + stack->is_main;
        if (merit > best && merit > 0) {
            best = merit;
            *chosen = thread;
        }
    }
    return best >= 0;
}

Place place_of(const ChosenThread *thread)
{
    size_t below = count_below_user(thread);
    ActivityMatch match = activity_recognise(thread->frames, thread->count, below);
    Place place = {below < thread->count ? &thread->frames[below] : NULL, match.call,
                   match.activity};
    if (below < thread->count) {
        if (!place.call && below)
            place.call = &thread->frames[below - 1];
    } else if (thread->count) {
        /* A worker that is in none of the user's code, and at most at its queue, has no work. */
        const ThreadFrame *outermost = &thread->frames[thread->count - 1];
        bool is_loader = is_function(outermost, "/torch/utils/data/", "_worker_loop");
        if (place.call ? place.activity == ACTIVITY_QUEUE && begins_worker(outermost) : is_loader)
            place = (Place){.call = outermost, .activity = ACTIVITY_AWAITING_WORK};
        else if (!place.call)
            place.call = thread->frames;
    }
    return place;
}
