/* A command whose GPU use is measured while it runs. Nothing that goes wrong with the measuring
 * stops the command: it is a warning, given once. */
#pragma once

#include "run/supervisor.h"
#include "run/tracing.h"
#include "watch/sinks.h"

typedef struct {
    Supervisor supervisor;
    Watch watch;     /* once its source has failed, it has none, or one for traces alone */
    Tracing tracing; /* started before the command, or off */
    Summary summary;
    Sink observer;             /* gets each snapshot last */
    OutputFile recording_file; /* may be zeroed */
    RecordingWriter *writer;
    bool write_failed, driver_hang_mentioned, job_hang_mentioned;
} MeasuredRun;

/* Takes a command that has started, and a watch that has been opened or else gave `failure`.
 * Returns when the command has ended, with the watch, the tracing and the recording closed and the
 * summary finished. If the watch demands stacks, those of the command are sampled. */
void measured_run_follow(MeasuredRun *run, const Error *failure);
