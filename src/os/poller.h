/* Waits on many descriptors through one, and lets one thread wake another. */
#pragma once

#include "base/common.h"

/* A descriptor that has input while any in its set is ready; -1 with errno set on failure. */
int poller_open(void);

/* Adds a descriptor, or changes what is waited for. Returns 0 or an errno value. */
int poller_watch(int poller, int fd, bool for_output_too, void *data);

/* Closing a descriptor does this too, once no child has a copy. */
void poller_forget(int poller, int fd);

enum {
    POLLER_MOST_READY = 256
};

/* Gives the data of those that are ready, and their count. Never blocks. */
size_t poller_take_ready(int poller, void *ready[POLLER_MOST_READY]);

/* A descriptor that has input from alarm_ring until alarm_silence; -1 with errno set on failure. */
int alarm_open(void);
void alarm_ring(int alarm);
void alarm_silence(int alarm);
