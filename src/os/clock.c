#include "os/clock.h"

#include "base/common.h"

#include <limits.h>

static double read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_since_boot(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

double clock_unix(void)
{
    return read_clock(CLOCK_REALTIME);
}

int clock_milliseconds_until(double deadline)
{
    double milliseconds = (deadline - clock_monotonic()) * 1000;
    return milliseconds <= 0 ? 0 : (int)MIN(milliseconds + 1, INT_MAX);
}

struct timespec clock_timespec(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

void clock_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}
