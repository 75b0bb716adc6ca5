/* Gathers a surveyed log's rows into snapshots, each with its findings. */
#pragma once

#include "codec/smi_log/survey.h"
#include "model/snapshot/snapshot.h"

typedef struct LogSamples LogSamples;

/* Both must outlive it. NULL when memory runs out. */
LogSamples *log_samples_open(const LogSurvey *survey, Lines *lines);

/* False at the end, and on an error, which is then set. */
bool log_samples_next(LogSamples *samples, Snapshot *snapshot, Error *error);

/* It may be NULL. */
void log_samples_close(LogSamples *samples);
