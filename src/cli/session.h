/* Sets up a watch from the options. */
#pragma once

#include "cli/options.h"
#include "watch/watch.h"

#define SESSION_ENDLESS DETECTOR_UNLIMITED

/* `window` is how long it will watch: 0 for one snapshot, seconds, or SESSION_ENDLESS. Close the
 * watch afterwards, whatever the result. */
bool session_open(Watch *watch, const Options *options, Demand demand, double window, Error *error);

/* For a table of one moment. What Intel's GPUs and fdinfo give only as counters takes a second
 * sample, which this waits a moment for. `of_processes` is whether their use is shown too. */
bool session_await_rates(Watch *watch, bool of_processes, Error *error);

/* The exit code for a command that has ended with this snapshot and this error. */
ErrorKind session_close(Watch *watch, const Error *error);
