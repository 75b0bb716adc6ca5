/* The one thread and the one sampler that feed all the trackers of a process.
 *
 * One lock guards that thread's state and every tracker. It is never held while waiting for the
 * driver or for a file, so neither can stall a caller. The functions that follow
 * tracker_thread_unlock need it held. */
#pragma once

#include "api/tracked_usage.h"
#include "codec/recording/writer.h"
#include "os/descriptor.h"

#include <warptop.h>

struct warptop_tracker {
    unsigned forks; /* the process's count of forks when the tracker started */
    TrackedUsage tracked;
    RecordingWriter *writer; /* the tracker thread alone uses it, and closes it when the run ends */
    Descriptor recording;    /* the writer's */
    Error failure;           /* the first of those that last */
    int holders;             /* the caller and the tracker thread */
};

/* Whether it is a forked process's copy of another's. */
bool tracker_thread_is_inherited(const warptop_tracker *tracker);

void tracker_thread_lock(void);
void tracker_thread_unlock(void);

/* Feeds the tracker until its run ends. False if no thread could be started for that. */
bool tracker_thread_join(warptop_tracker *tracker, Error *error);

/* Asks for a sample now, and for another as soon as the driver can have a new mean. */
void tracker_thread_hurry(void);

/* The same, and waits a moment for the first. The lock is let go meanwhile. */
void tracker_thread_await_sample(void);

/* Follows the end of a tracker's run. Waits a while for its recording to be closed. */
void tracker_thread_await_leaving(warptop_tracker *tracker);

/* Frees it, if this was its last holder. */
void tracker_thread_release(warptop_tracker *tracker);
