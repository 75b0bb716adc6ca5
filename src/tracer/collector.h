/* The process's one trace: it takes CUPTI's buffers, from any thread, and keeps their totals.
 * CUPTI's callbacks have no argument for it, so it is global. */
#pragma once

#include "tracer/cupti.h"
#include "tracer/system.h"

/* Starts tracing, or notes why not. `changed` is set whenever there is news for the file. */
bool collector_start(Event *changed);

/* Ends the trace. Only the first fault is kept, and later records are ignored. */
void collector_fail(const Fault *fault);
bool collector_has_failed(void);

/* These three call CUPTI, which may never return. They are for one thread at a time. */
void collector_flush(void);
void collector_finish(void); /* fetches the last records, as the process exits */
void collector_stop(void);

/* The contents of the file, which last until the next call. */
const void *collector_snapshot(size_t *size);
