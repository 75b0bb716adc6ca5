#include "probe/gpu/nvml/calls.h"

#include "base/common.h"
#include "os/clock.h"

#include <pthread.h>
#include <stdatomic.h>

#define LONGEST_EXCLUSIVE_CALL 1.0 /* seconds, however patient the caller is */

static _Atomic double last_answer_time;

/* One for the process, as NVML's own state is. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t left;
    double entered_at; /* monotonic; 0 while no thread is inside */
} exclusive = {.lock = PTHREAD_MUTEX_INITIALIZER};

NvResult nv_note_answer(NvResult result)
{
    last_answer_time = clock_monotonic();
    return result;
}

double nv_last_answer_time(void)
{
    return last_answer_time;
}

static void prepare_exclusive(void)
{
    clock_condition_init(&exclusive.left);
}

bool nv_exclusive_enter(double timeout)
{
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    pthread_once(&prepared, prepare_exclusive);
    double longest = MIN(timeout / 2, LONGEST_EXCLUSIVE_CALL);

    pthread_mutex_lock(&exclusive.lock);
    while (exclusive.entered_at > 0 && clock_monotonic() < exclusive.entered_at + longest) {
        struct timespec deadline = clock_timespec(exclusive.entered_at + longest);
        pthread_cond_timedwait(&exclusive.left, &exclusive.lock, &deadline);
    }
    bool is_free = exclusive.entered_at == 0;
    if (is_free)
        exclusive.entered_at = clock_monotonic();
    pthread_mutex_unlock(&exclusive.lock);
    return is_free;
}

void nv_exclusive_leave(void)
{
    pthread_mutex_lock(&exclusive.lock);
    exclusive.entered_at = 0;
    pthread_cond_broadcast(&exclusive.left);
    pthread_mutex_unlock(&exclusive.lock);
}

NvResult nv_fields_read(const Nvml *api, NvDevice device, NvField *fields, int count,
                        double timeout)
{
    if (!nv_exclusive_enter(timeout))
        return NV_NOT_ASKED;
    NvResult result = NV_CALL(api->fields, device, count, fields);
    nv_exclusive_leave();
    return result;
}
