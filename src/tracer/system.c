#include "tracer/system.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static uint64_t read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

uint64_t system_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t system_since_boot(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

void system_sleep(uint64_t duration)
{
    Event never = false;
    event_wait(&never, duration);
}

void *system_reserve(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

void system_release(void *memory, size_t size)
{
    munmap(memory, size);
}

/* The kernel compares the word, and then moves no waiter. */
bool system_is_zero(const uint32_t *word)
{
    uint32_t unused;
    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, &unused, 0) >= 0;
}

pid_t system_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

void event_set(Event *event)
{
    if (!atomic_exchange(event, true))
        syscall(SYS_futex, event, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void event_clear(Event *event)
{
    atomic_store(event, false);
}

bool event_is_set(Event *event)
{
    return atomic_load(event);
}

bool event_wait(Event *event, uint64_t timeout)
{
    uint64_t end = system_monotonic() + timeout;
    struct timespec deadline = {(time_t)(end / SECOND), (long)(end % SECOND)};
    while (!event_is_set(event) && system_monotonic() < end)
        syscall(SYS_futex, event, FUTEX_WAIT_BITSET_PRIVATE, false, &deadline, NULL,
                FUTEX_BITSET_MATCH_ANY);
    return event_is_set(event);
}
