/* Turns a run of snapshots into events. What cannot be seen has not ended. */
#pragma once

#include "model/events/episode.h"

/* Starts zeroed but for the handler. */
typedef struct {
    EventHandler handler;
    Episodes current;
    Index index;

    /* With the latest snapshot. */
    Index ended; /* the ids of the jobs that ended */
    Index begun; /* what the findings that began are about, and the gravest one's severity */

    size_t samples;
} EventFinder;

void event_finder_add(EventFinder *finder, const Snapshot *snapshot);
void event_finder_free(EventFinder *finder);
