/* Sets up a monitor from the options, and takes its snapshots the way that commands need them. */
#pragma once

#include "cli/options.h"
#include "watch/watch.h"

#define SESSION_ENDLESS DETECTOR_UNLIMITED

/* `window` is how long it will watch: 0 for one snapshot, seconds, or SESSION_ENDLESS. Close the
 * monitor afterwards, whatever the result. */
bool session_open(Watch *watch, const Options *options, Demand demand, double window, Error *error);

/* Waits for the next snapshot. */
bool session_next(Watch *watch, Error *error);

typedef void SnapshotVisitor(const Snapshot *snapshot, void *context);

/* Watches for the whole window, and leaves the last snapshot in the watch. `visit` may be NULL.
 */
bool session_watch(Watch *watch, SnapshotVisitor *visit, void *context, Error *error);

/* The exit code for a command that has ended with this snapshot and this error. */
ErrorKind session_close(Watch *watch, const Error *error);
