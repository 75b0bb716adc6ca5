/* Clocks, memory and waiting, straight from the kernel. Times are nanoseconds. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>
#include <sys/types.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

uint64_t system_monotonic(void);
uint64_t system_since_boot(void); /* counts suspended time too, as the wall clock does */
void system_sleep(uint64_t duration);

/* Zeroed memory that costs nothing until it is touched, or NULL. It is apart from the program's
 * heap, and outlasts the program's exit handlers, during which CUPTI may still call back. */
void *system_reserve(size_t size);
void system_release(void *memory, size_t size);

/* False too if that memory is gone, where reading it would kill the program. */
bool system_is_zero(const uint32_t *word);

pid_t system_thread_id(void);

/* A flag that threads can wait for. It has no lock that a fork or a signal could leave held. */
typedef atomic_uint Event;

void event_set(Event *event);
void event_clear(Event *event);
bool event_is_set(Event *event);

/* Whether it was set before the time ran out. */
bool event_wait(Event *event, uint64_t timeout);
