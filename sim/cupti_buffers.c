/* Each launching thread asks for its own buffer. A worker delivers the full ones, and a flush the
 * others, so two callbacks can run at once. No callback runs under the lock. */
#include "cupti_sim.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct Buffer {
    struct Buffer *next;
    pthread_t thread;
    uint8_t *memory;
    size_t size, used;
    size_t count, most_records; /* the latter is 0 for no limit */
    bool is_full;
    CUpti_ActivityKernel13
        *hung; /* one at most: the thread's later kernels would queue behind it */
    uint64_t hung_since;
} Buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc requested;
static CUpti_BuffersCallbackCompleteFunc completed;
static Buffer *buffers; /* the oldest first */
static size_t dropped_count;
static unsigned long worker_began_count, worker_ended_count;
static _Thread_local bool is_in_callback;

/* Unlinks and returns, as a list, the buffers that may be delivered. */
static Buffer *take(bool only_full, bool is_forced)
{
    Buffer *taken = NULL;
    Buffer **tail = &taken;
    for (Buffer **link = &buffers; *link;) {
        Buffer *buffer = *link;
        if ((only_full && !buffer->is_full) || (buffer->hung && !is_forced)) {
            link = &buffer->next;
            continue;
        }
        *link = buffer->next;
        buffer->next = NULL;
        *tail = buffer;
        tail = &buffer->next;
    }
    return taken;
}

static void deliver(Buffer *list)
{
    CUpti_BuffersCallbackCompleteFunc callback = completed;
    pthread_mutex_unlock(&lock);
    is_in_callback = true;
    while (list) {
        Buffer *buffer = list;
        list = buffer->next;
        callback(NULL, 0, buffer->memory, buffer->size, buffer->used);
        free(buffer);
    }
    is_in_callback = false;
    pthread_mutex_lock(&lock);
}

static void *deliver_full_buffers(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        Buffer *full = take(true, false);
        if (!full) {
            pthread_cond_wait(&changed, &lock);
            continue;
        }
        worker_began_count++;
        deliver(full);
        worker_ended_count++;
        pthread_cond_broadcast(&changed);
    }
    return NULL;
}

void buffers_register(CUpti_BuffersCallbackRequestFunc new_requested,
                      CUpti_BuffersCallbackCompleteFunc new_completed, bool has_worker)
{
    pthread_mutex_lock(&lock);
    pthread_t worker;
    if (!requested && has_worker && pthread_create(&worker, NULL, deliver_full_buffers, NULL) == 0)
        pthread_detach(worker);
    requested = new_requested;
    completed = new_completed;
    pthread_mutex_unlock(&lock);
}

bool buffers_are_registered(void)
{
    pthread_mutex_lock(&lock);
    bool are_registered = requested;
    pthread_mutex_unlock(&lock);
    return are_registered;
}

static Buffer *request(size_t needed)
{
    CUpti_BuffersCallbackRequestFunc callback = requested;
    Buffer given = {.thread = pthread_self()};
    pthread_mutex_unlock(&lock);
    is_in_callback = true;
    callback(&given.memory, &given.size, &given.most_records);
    is_in_callback = false;
    pthread_mutex_lock(&lock);
    if (!given.memory)
        return NULL;
    if ((uintptr_t)given.memory % 8 || given.size < needed)
        sim_forbid("a buffer that is not aligned, or has no room for one record");

    Buffer **tail = &buffers;
    for (; *tail; tail = &(*tail)->next)
        if ((*tail)->memory == given.memory)
            sim_forbid("giving a buffer that it still has");
    *tail = malloc(sizeof given);
    if (*tail)
        **tail = given;
    return *tail;
}

static Buffer *buffer_with_room(size_t needed)
{
    for (Buffer *buffer = buffers; buffer; buffer = buffer->next) {
        if (buffer->is_full || !pthread_equal(buffer->thread, pthread_self()))
            continue;
        if (buffer->used + needed <= buffer->size && buffer->count != buffer->most_records)
            return buffer;
        buffer->is_full = true;
        pthread_cond_broadcast(&changed);
    }
    return request(needed);
}

void buffers_add(const void *record, uint64_t hung_since)
{
    CUpti_ActivityKind kind;
    memcpy(&kind, record, sizeof kind);
    if (!sim_is_enabled(kind))
        return;
    size_t size = records_size(kind);
    pthread_mutex_lock(&lock);
    Buffer *buffer = requested ? buffer_with_room(size) : NULL;
    if (buffer) {
        void *copy = memcpy(buffer->memory + buffer->used, record, size);
        buffer->used += size;
        buffer->count++;
        if (hung_since) {
            buffer->hung = copy;
            buffer->hung_since = hung_since;
        }
    } else {
        dropped_count++;
    }
    pthread_mutex_unlock(&lock);
}

void buffers_finish(uint64_t end)
{
    pthread_mutex_lock(&lock);
    for (Buffer *buffer = buffers; buffer; buffer = buffer->next) {
        if (buffer->hung) {
            buffer->hung->start = buffer->hung_since;
            buffer->hung->end = end;
            buffer->hung = NULL;
        }
    }
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

void buffers_flush(bool is_forced)
{
    if (is_in_callback)
        sim_forbid("a flush inside a buffer callback");
    pthread_mutex_lock(&lock);
    unsigned long awaited = worker_began_count;
    deliver(take(false, is_forced));
    while (worker_ended_count < awaited)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

void buffers_drop(size_t count)
{
    pthread_mutex_lock(&lock);
    dropped_count += count;
    pthread_mutex_unlock(&lock);
}

size_t buffers_take_dropped(void)
{
    pthread_mutex_lock(&lock);
    size_t count = dropped_count;
    dropped_count = 0;
    pthread_mutex_unlock(&lock);
    return count;
}
