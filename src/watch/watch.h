/* The one loop over a source. Each snapshot gets its findings, is filtered, and goes to the sinks.
 */
#pragma once

#include "model/findings/detector.h"
#include "model/select/filter.h"
#include "os/io.h"
#include "source/source.h"

typedef struct Watch Watch;

/* Is given each snapshot as the watch's latest. False fails the watch. */
typedef struct {
    bool (*take)(void *context, Watch *watch, Error *error);
    void *context;
    bool wants_backlog;
} Sink;

/* Starts zeroed but for `source`, which it owns, `filter`, `supplier` and the detector's settings.
 */
struct Watch {
    Source *source;
    Filter filter;
    Detector detector;
    Sink supplier; /* if it is set, adds to each snapshot before the rules and the filter */
    ARRAY(Sink) sinks;
    bool filter_checked;
    bool indices_agree; /* see cuda_indices_agree; of all GPUs, not only those that pass */
    Snapshot snapshot;  /* the latest */
};

void watch_add_sink(Watch *watch, Sink sink);

/* Never blocks, for a caller that has an event loop. It passes all the backlog that is ready, and
 * gives SOURCE_BACKLOG if nothing followed that. */
SourceEvent watch_step(Watch *watch, Error *error);

/* Blocks until the source has news, or gives SOURCE_WAITING when `wakeup` comes first. That may be
 * NULL. A watch that is NULL or has no source only waits. */
SourceEvent watch_wait(Watch *watch, Wakeup *wakeup, Error *error);

/* For commands: waits for the next snapshot, and tells the user if the driver is slow to start. */
bool watch_next(Watch *watch, Error *error);

/* The same for the last snapshot of this many seconds. */
bool watch_for(Watch *watch, double seconds, Error *error);

/* The hosts that the latest snapshot is about, in the order given. They last until the next step.
 */
Hosts watch_hosts(Watch *watch);

/* Whether the user named hosts, even if only one. */
bool watch_names_hosts(const Watch *watch);

void watch_close(Watch *watch);
