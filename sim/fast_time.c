/* With LD_PRELOAD, makes a program's clocks run WARPTOP_SIM_SPEED times as fast, and shortens its
 * waits to match, so that days of it pass in minutes. */
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

#define REAL(function) ((__typeof__(&(function)))real_function(#function, &real_##function))

enum {
    NANO = 1000000000,
    NANO_PER_MILLI = 1000000
};

static void *real_clock_gettime, *real_ppoll, *real_epoll_wait, *real_pthread_cond_timedwait;
static int64_t speed = 1;
static int64_t began; /* in monotonic nanoseconds; a forked child keeps it */

static void *real_function(const char *name, void **kept)
{
    if (!*kept)
        *kept = dlsym(RTLD_NEXT, name);
    return *kept;
}

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * NANO + time.tv_nsec;
}

static struct timespec timespec_of(int64_t count)
{
    return (struct timespec){count / NANO, count % NANO};
}

static int64_t real_now(clockid_t clock)
{
    struct timespec now = {0};
    REAL(clock_gettime)(clock, &now);
    return nanoseconds(now);
}

__attribute__((constructor)) static void start(void)
{
    const char *setting = getenv("WARPTOP_SIM_SPEED");
    began = real_now(CLOCK_MONOTONIC);
    speed = setting ? strtol(setting, NULL, 10) : 1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int64_t gained = (real_now(CLOCK_MONOTONIC) - began) * (speed - 1);
    *now =
        timespec_of(real_now(clock == CLOCK_MONOTONIC_COARSE ? CLOCK_MONOTONIC : clock) + gained);
    return 0;
}

int ppoll(struct pollfd *inputs, nfds_t count, const struct timespec *wait, const sigset_t *mask)
{
    struct timespec shorter = timespec_of(wait ? nanoseconds(*wait) / speed : 0);
    return REAL(ppoll)(inputs, count, wait ? &shorter : NULL, mask);
}

int poll(struct pollfd *inputs, nfds_t count, int milliseconds)
{
    struct timespec wait = timespec_of((int64_t)milliseconds * NANO_PER_MILLI);
    return ppoll(inputs, count, milliseconds < 0 ? NULL : &wait, NULL);
}

int epoll_wait(int set, struct epoll_event *events, int most, int milliseconds)
{
    int ready = poll(&(struct pollfd){.fd = set, .events = POLLIN}, 1, milliseconds);
    return ready <= 0 ? ready : REAL(epoll_wait)(set, events, most, 0);
}

/* For conditions on the monotonic clock, as warptop's are. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                           const struct timespec *deadline)
{
    struct timespec sooner = timespec_of(began + (nanoseconds(*deadline) - began) / speed);
    return REAL(pthread_cond_timedwait)(condition, lock, &sooner);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
