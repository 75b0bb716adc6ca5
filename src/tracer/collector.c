#include "tracer/collector.h"

#include "tracer/buffer_pool.h"
#include "tracer/own_process.h"
#include "tracer/trace_totals.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FAILED_FLUSHES = 4, /* in a row; the first may come while CUDA is still starting */
};

typedef struct {
    TraceTotals totals;
    TraceImage image;
} Storage;

static struct {
    Cupti cupti;
    BufferPool pool; /* static, so that a leak checker in the program sees its buffers in use */
    Storage *storage;
    Event *changed;
    uint64_t started_at;
    unsigned failed_flushes;
    atomic_bool is_forcing;
    _Atomic uint64_t held_since; /* of the oldest records that a flush did not bring; or 0 */

    /* For the header and the totals. It is held across no flush and no I/O. */
    pthread_mutex_t lock;
    TraceHeader header;
} collector = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const Fault no_memory = {TRACE_NO_RESOURCES, ENOMEM, "memory"};

static void note_fault(const Fault *fault)
{
    TraceHeader *header = &collector.header;
    if (header->fault)
        return;
    header->fault = fault->kind;
    header->code = fault->code;
    memcpy(header->detail, fault->detail, sizeof header->detail);
}

void collector_fail(const Fault *fault)
{
    pthread_mutex_lock(&collector.lock);
    note_fault(fault);
    pthread_mutex_unlock(&collector.lock);
    event_set(collector.changed);
}

static TraceFault current_fault(void)
{
    pthread_mutex_lock(&collector.lock);
    TraceFault fault = collector.header.fault;
    pthread_mutex_unlock(&collector.lock);
    return fault;
}

bool collector_has_failed(void)
{
    return current_fault() != TRACE_NO_FAULT;
}

/* Given NULL, CUPTI drops records and counts them. */
static void on_buffer_requested(uint8_t **buffer, size_t *size, size_t *most_records)
{
    int saved_errno = errno;
    *most_records = 0;
    *buffer =
        buffer_pool_lend(&collector.pool, system_thread_id(), system_since_boot(), most_records);
    *size = *buffer ? POOL_BUFFER_SIZE : 0;
    errno = saved_errno;
}

static void add_records(uint8_t *bytes, size_t size, uint64_t lent_at)
{
    pthread_mutex_lock(&collector.lock);
    if (!collector.header.fault) {
        uint64_t now = system_since_boot();
        RecordBuffer buffer = {
            bytes, size, collector.cupti.next_record,
            .delivery = {now - collector.started_at, now - lent_at, collector.is_forcing},
            .delivered_at = system_monotonic()};
        TraceFault fault = trace_totals_add(&collector.storage->totals, &buffer);
        if (fault)
            note_fault(fault == TRACE_NO_RESOURCES ? &no_memory : &(Fault){fault});
    }
    pthread_mutex_unlock(&collector.lock);
    event_set(collector.changed);
}

static void count_dropped(void *context, uint32_t stream)
{
    size_t count = 0;
    if (collector.cupti.take_dropped(context, stream, &count) != ACTIVITY_OK || count == 0)
        return;
    pthread_mutex_lock(&collector.lock);
    collector.storage->totals.dropped_count += count;
    pthread_mutex_unlock(&collector.lock);
    event_set(collector.changed);
}

/* The records are read here and now, since the names that they point to are CUPTI's. */
static void on_buffer_completed(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                size_t used)
{
    (void)size;
    Loan *loan = buffer_pool_find(&collector.pool, buffer);
    /* Another tool's buffer is not ours to read, and a forked child's lock may be held for ever. */
    if (!loan || getpid() != collector.header.pid)
        return;
    int saved_errno = errno;
    if (used > 0)
        add_records(buffer, MIN(used, POOL_BUFFER_SIZE), loan->lent_at);
    buffer_pool_take_back(loan);
    count_dropped(context, stream);
    errno = saved_errno;
}

bool collector_start(Event *changed)
{
    TraceHeader *header = &collector.header;
    memcpy(header->magic, TRACE_MAGIC, sizeof header->magic);
    own_process_describe(header);
    collector.changed = changed;
    collector.started_at = system_since_boot();

    Fault fault = no_memory;
    if (cupti_load(&collector.cupti, &fault))
        collector.storage = system_reserve(sizeof(Storage));
    memcpy(header->cupti_path, collector.cupti.path, sizeof header->cupti_path);
    if (collector.storage &&
        cupti_start(&collector.cupti, on_buffer_requested, on_buffer_completed, &fault))
        return true;
    collector_fail(&fault);
    return false;
}

static int flush(uint32_t flags)
{
    int result = collector.cupti.flush_all(flags);
    count_dropped(NULL, 0); /* with no buffer to be had, no callback tells of them */
    return result;
}

static void fail_to_flush(int result)
{
    /* CUPTI has forgotten the callbacks only if another tool has shut it down. */
    if (result == ACTIVITY_NO_CALLBACKS)
        collector_fail(&(Fault){TRACE_OTHER_PROFILER});
    else
        collector_fail(&(Fault){TRACE_CUPTI_FAILED, result, "cuptiActivityFlushAll"});
}

void collector_flush(void)
{
    uint64_t began = system_since_boot();
    int result = flush(0);
    collector.held_since = buffer_pool_awaited_since(&collector.pool, began);
    collector.failed_flushes = result == ACTIVITY_OK ? 0 : collector.failed_flushes + 1;
    if (collector.failed_flushes == MOST_FAILED_FLUSHES)
        fail_to_flush(result);
}

/* A forced flush returns every buffer, unless another tool's callback has replaced ours. One may
 * still be on its way on another thread. */
static bool buffers_went_elsewhere(uint64_t flushed_at)
{
    for (int tries = 0; tries < 50; tries++) {
        if (!buffer_pool_awaited_since(&collector.pool, flushed_at))
            return false;
        system_sleep(10 * MILLISECOND);
    }
    return true;
}

void collector_finish(void)
{
    flush(0); /* so that only what is unfinished is excused for its times */
    collector.is_forcing = true;
    uint64_t flushed_at = system_since_boot();
    int result = flush(ACTIVITY_FLUSH_FORCED);
    if (result != ACTIVITY_OK)
        fail_to_flush(result);
    else if (buffers_went_elsewhere(flushed_at))
        collector_fail(&(Fault){TRACE_OTHER_PROFILER});

    collector.held_since = 0;
    pthread_mutex_lock(&collector.lock);
    collector.header.is_finished = !collector.header.fault;
    pthread_mutex_unlock(&collector.lock);
}

void collector_stop(void)
{
    if (current_fault() != TRACE_OTHER_PROFILER) /* or else the records are that tool's now */
        cupti_stop(&collector.cupti);
}

const void *collector_snapshot(size_t *size)
{
    pthread_mutex_lock(&collector.lock);
    uint64_t held_since = collector.held_since;
    collector.header.held_for = held_since ? system_since_boot() - held_since : 0;
    collector.header.written_at = system_monotonic();
    const void *contents = &collector.header;
    *size = sizeof collector.header;
    if (collector.storage) {
        TraceImage *image = &collector.storage->image;
        image->header = collector.header;
        *size = trace_totals_write(&collector.storage->totals, image);
        contents = image;
    }
    pthread_mutex_unlock(&collector.lock);
    return contents;
}
