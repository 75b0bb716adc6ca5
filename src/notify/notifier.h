/* Sends a watch's findings to webhooks and commands, as they begin and clear. */
#pragma once

#include "model/events/damper.h"
#include "model/events/event_finder.h"
#include "notify/receiver.h"
#include "os/child.h"
#include "watch/watch.h"

#include <limits.h>

#define NOTIFIER_USUAL_PATIENCE 5.0 /* seconds by which a receiver may delay the program's end */

typedef struct {
    Child sender;
    bool is_command, is_behind;
    Buffer unsent, unread;
} Channel;

/* Starts zeroed but for the damper's settings and the next two members, and must not move. With no
 * receivers it does nothing. Troubles are warnings on stderr. */
typedef struct {
    Damper damper;
    FindingKinds ignored;
    char recordings[PATH_MAX]; /* that messages point to; may be empty */

    EventFinder finder;
    double now;
    bool is_recalling;
    Index unconfirmed; /* findings that were recalled, and have been neither seen nor ended since */
    ARRAY(Channel) channels;
} Notifier;

/* Forks, so the program must have no threads yet. */
bool notifier_add_receiver(Notifier *notifier, Receiver receiver, Error *error);

/* What the snapshots show is sent, so add it after any sink that hides things. */
Sink sink_to_notifier(Notifier *notifier);

/* Before the first snapshot, it may be shown the last ones that an earlier warptop took. What has
 * ended since then is sent too. */
void notifier_recall(Notifier *notifier, const Snapshot *snapshot);

/* For a caller that finds the events itself. Times are uptimes. */
void notifier_take(Notifier *notifier, const Event *event, double now);
void notifier_advance(Notifier *notifier, double now);

/* Sends what is left, and waits for that for up to `patience` seconds. */
void notifier_close(Notifier *notifier, double patience);
