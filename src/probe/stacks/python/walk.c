/* A call may take 50 ns and a read of memory takes a microsecond, so frames that are read one after
 * another may never have been on the stack together. One sample is therefore taken, and then looked
 * for again. Sampling afresh until two agree would favour whatever is commonest already. */
#include "probe/stacks/python/walk.h"

#include "base/hash.h"
#include "os/clock.h"

enum {
    MOST_ATTEMPTS = 8,
    LOOKS_AT_A_STILL_TOP = 3,
    LOOKS_AT_A_MOVING_TOP = 12,

    /* Frames from different pages match by chance in a tight loop, as often as one time in four. So
     * they must match in this many rounds running. */
    STEADY_ROUNDS = 8,
    /* Frames from one page are seldom torn, and need only be found again now and then. */
    LEAST_REPEATS = 2,
    MOST_ROUNDS = 24,
    /* After the first round, only this many callers of what moves are read. */
    WATCHED_FRAMES = 5,
};

static bool follow(Walker *walker, Address top, FrameChain *chain)
{
    chain->count = 0;
    for (Address address = top; address; address = chain->items[chain->count - 1].previous) {
        bool is_cycle = chain->count && chain->items[chain->count / 2].address == address;
        PythonFrame *frame = walker->frames_left && !is_cycle ? ARRAY_PUSH(*chain) : NULL;
        if (!frame || !python_frame_read(frame, &walker->runtime->layout, &walker->pages, address))
            return false;
        walker->frames_left--;
    }
    /* A generator loses its caller as it yields. */
    return chain->count && !chain->items[chain->count - 1].is_generator;
}

static bool is_within_its_code(Walker *walker, const FrameChain *chain)
{
    ARRAY_EACH (frame, *chain) {
        if (frame->is_entry)
            continue;
        const Code *code = code_cache_get(walker->codes, frame->code);
        int64_t index;
        if (!code || !python_frame_locate(frame, walker->runtime, code, &index))
            return false;
    }
    return true;
}

/* A frame that has returned stays in memory. From 3.11 a running top vouches for its callers. */
static bool looks_alive(const Walker *walker, const FrameChain *chain)
{
    size_t count = walker->runtime->layout.minor >= 11 ? 1 : chain->count;
    for (size_t i = 0; i < count; i++)
        if (!chain->items[i].is_running)
            return false;
    return true;
}

/* The frames that a thread has on top in several looks. */
static size_t collect_tops(const Walker *walker, Address thread,
                           Address tops[LOOKS_AT_A_MOVING_TOP])
{
    size_t count = 0;
    for (int look = 0; look < (count > 1 ? LOOKS_AT_A_MOVING_TOP : LOOKS_AT_A_STILL_TOP); look++) {
        tops[count] = python_frame_current(walker->runtime, thread);
        size_t first = 0;
        while (tops[first] != tops[count])
            first++;
        count += first == count;
    }
    return count;
}

/* Reads the first `count` frames again, from the outside in, for as long as each caller is where it
 * was. Returns how many inner ones were not found. */
static size_t look_again(Walker *walker, size_t count)
{
    page_cache_clear(&walker->pages);
    while (count) {
        PythonFrame *frame = &walker->chain.items[count - 1], now;
        if (!python_frame_read(&now, &walker->runtime->layout, &walker->pages, frame->address) ||
            now.code != frame->code || now.previous != frame->previous)
            break;
        bool has_moved = now.position != frame->position;
        if (!now.is_running && (has_moved || frame->is_running))
            break;
        frame->repeats++;
        count--;
        if (has_moved)
            break;
    }
    return count;
}

/* A thread can wait between two frames, such as in the destructor of a variable. */
static bool is_blocked(Walker *walker, Address thread)
{
    for (int round = 0; round < STEADY_ROUNDS; round++)
        if (python_frame_current(walker->runtime, thread) != walker->chain.items[0].address ||
            look_again(walker, walker->chain.count))
            return false;
    return true;
}

/* The top has changed by the time that its page is copied. So several are tried against the same
 * copies, and the deepest that is alive in them is the sample. It is empty for a thread that runs
 * no Python. */
static bool take_sample(Walker *walker, Address thread)
{
    Address tops[LOOKS_AT_A_MOVING_TOP];
    size_t count = collect_tops(walker, thread, tops);
    FrameChain *chain = &walker->chain, *candidate = &walker->candidate;
    page_cache_clear(&walker->pages);
    chain->count = 0;
    for (size_t i = 0; i < count; i++)
        if (follow(walker, tops[i], candidate) && candidate->count > chain->count &&
            (count == 1 || looks_alive(walker, candidate)) && is_within_its_code(walker, candidate))
            SWAP(*chain, *candidate);
    if (!chain->count)
        return count == 1 && !tops[0];
    return looks_alive(walker, chain) || is_blocked(walker, thread);
}

/* From 3.11 a frame follows its caller in memory. Older ones lie too far apart to be copied at one
 * moment, even on one page. */
static bool came_with_its_caller(const Walker *walker, const PythonFrame *frame)
{
    const PythonLayout *layout = &walker->runtime->layout;
    return layout->minor >= 11 && !frame->is_generator &&
           page_cache_joins(frame->address, frame->previous, layout->frame.size);
}

/* Rounds at even intervals could keep in step with a loop, and find it torn in the same way each
 * time. */
static void fall_out_of_step(int round)
{
    const double unit = 37e-9; /* seconds */
    for (double until = clock_monotonic() + unit * (round * round % 23); clock_monotonic() < until;)
        continue;
}

/* How many of the sample's inner frames must be dropped. */
static size_t count_unconfirmed(Walker *walker)
{
    const FrameChain *chain = &walker->chain;
    size_t count = look_again(walker, chain->count);
    for (int round = 1; round < STEADY_ROUNDS; round++) {
        fall_out_of_step(round);
        size_t missing = look_again(walker, MIN(count + WATCHED_FRAMES, chain->count));
        count = MAX(count, missing);
    }

    int round = STEADY_ROUNDS;
    while (count && came_with_its_caller(walker, &chain->items[count - 1])) {
        if (chain->items[count - 1].repeats >= LEAST_REPEATS)
            count--;
        else if (round++ < MOST_ROUNDS)
            look_again(walker, MIN(count + WATCHED_FRAMES, chain->count));
        else
            break;
    }
    return count;
}

/* Of the calls, whatever the innermost frame is doing. */
static uint64_t hash_of(const FrameChain *chain)
{
    uint64_t hash = HASH_START;
    ARRAY_EACH (frame, *chain) {
        hash = hash_bytes(hash, &frame->address, sizeof frame->address);
        hash = hash_bytes(hash, &frame->code, sizeof frame->code);
        if (frame != chain->items)
            hash = hash_bytes(hash, &frame->position, sizeof frame->position);
    }
    return hash;
}

/* Most samples, and all those of a waiting thread, repeat one that an earlier walk confirmed. */
static void keep_confirmed(Walker *walker)
{
    FrameChain *chain = &walker->chain;
    uint64_t hash = hash_of(chain);
    if (walker->confirmed[hash % CONFIRMED_CHAINS] == hash)
        return;
    size_t dropped = count_unconfirmed(walker);
    chain->count -= dropped;
    memmove(chain->items, chain->items + dropped, chain->count * sizeof *chain->items);
    if (!dropped)
        walker->confirmed[hash % CONFIRMED_CHAINS] = hash;
}

void walker_walk(Walker *walker, Address thread)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (!take_sample(walker, thread))
            continue;
        if (!walker->chain.count)
            return;
        keep_confirmed(walker);
        if (walker->chain.count)
            return;
    }
    walker->chain.count = 0;
}

void walker_free(Walker *walker)
{
    ARRAY_FREE(walker->chain);
    ARRAY_FREE(walker->candidate);
}
