/* Time, always in seconds. Deadlines are readings of clock_monotonic. */
#pragma once

#include <pthread.h>
#include <time.h>

double clock_monotonic(void);
double clock_since_boot(void); /* counts suspended time too, as process start times do */
double clock_unix(void);

/* The timeout to give poll so that it returns no earlier than the deadline. */
int clock_milliseconds_until(double deadline);

struct timespec clock_timespec(double seconds);

/* Prepares a condition whose timed waits take such deadlines. */
void clock_condition_init(pthread_cond_t *condition);
