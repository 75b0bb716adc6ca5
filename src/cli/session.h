/* Sets up a monitor from the options, and takes its snapshots the way that commands need them. */
#pragma once

#include "cli/options.h"
#include "watch/monitor.h"

#define SESSION_ENDLESS ANALYST_UNLIMITED

/* `window` is how long it will watch: 0 for one snapshot, seconds, or SESSION_ENDLESS. Close the
 * monitor afterwards, whatever the result. */
bool session_open(Monitor *monitor, const Options *options, MetricGroups groups, double window,
                  Error *error);

/* Waits for the next snapshot. */
bool session_next(Monitor *monitor, Error *error);

typedef void SnapshotVisitor(const Snapshot *snapshot, void *context);

/* Watches for the whole window, and leaves the last snapshot in the monitor. `visit` may be NULL.
 */
bool session_watch(Monitor *monitor, SnapshotVisitor *visit, void *context, Error *error);

/* The exit code for a command that has ended with this snapshot and this error. */
ErrorKind session_close(Monitor *monitor, const Error *error);
