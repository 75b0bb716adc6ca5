/* Reads a log through before any of it is reported, to learn how it must be read, or why it cannot.
 */
#pragma once

#include "codec/smi_log/rows.h"

typedef struct {
    size_t host;
    int number;
    double interval; /* 0 where it has only one sample */
} SurveyedGpu;

typedef struct {
    char text[96];
} HostName;

typedef struct LogSurvey {
    LogPlan plan;
    double interval;
    ARRAY(SurveyedGpu) gpus; /* by series */
    ARRAY(HostName) hosts;
    MetricGroups groups;
    bool has_process_use; /* so that pmon's "-" is a process at rest, and no driver that does not
                             tell */
    Flaws flaws;
    bool has_warned; /* of those; the caller's to set */
} LogSurvey;

/* With an `interval` above 0, samples are that far apart, whatever times they give. NULL on an
 * error. */
LogSurvey *log_survey(Lines *lines, double interval, Error *error);

/* It may be NULL. */
void log_survey_free(LogSurvey *survey);
