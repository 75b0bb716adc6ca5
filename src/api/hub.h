/* The one thread and the one sampler that feed all the trackers of a process.
 *
 * One lock guards the hub and every tracker. It is never held while waiting for the driver or for a
 * file, so neither can stall a caller. The functions that follow hub_unlock need it held. */
#pragma once

#include "api/tally.h"
#include "codec/recording/writer.h"

#include <warptop.h>

struct warptop_tracker {
    unsigned forks; /* that had led to the process when it joined */
    Tally tally;
    RecordingWriter *writer; /* the hub's thread alone uses it, and closes it when the run ends */
    Error failure;           /* the first of those that last */
    int holders;             /* the caller and the hub */
};

/* Whether it is a forked process's copy of another's. */
bool hub_is_inherited(const warptop_tracker *tracker);

void hub_lock(void);
void hub_unlock(void);

/* Feeds the tracker until its run ends. False if no thread could be started for that. */
bool hub_join(warptop_tracker *tracker, Error *error);

/* Asks for a sample now, and for another as soon as the driver can have a new mean. */
void hub_hurry(void);

/* The same, and waits a moment for the first. The lock is let go meanwhile. */
void hub_await_sample(void);

/* Follows the end of a tracker's run. Waits a while for its recording to be closed. */
void hub_await_leaving(warptop_tracker *tracker);

/* Frees it, if this was its last holder. */
void hub_release(warptop_tracker *tracker);
