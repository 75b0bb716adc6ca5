/* The files of a playback: which there are, what they are about, and when each begins. */
#pragma once

#include "base/index.h"
#include "codec/reader.h"
#include "store/file_list.h"

/* What to read. */
typedef struct {
    char *const *paths; /* files and folders, which must outlive the reading */
    size_t count;
    ReaderOptions reader;
    TimeRange range;
    bool follows; /* files that are still being written */

    /* By which the range begins before what the user asked for. With any, each file also gives its
     * last sample before the range, however old. */
    double lead_seconds;
} InputRequest;

typedef struct {
    const char *path;
    bool is_named;
    double bytes;
    Subject subject;

    /* Of its first sample. */
    uint64_t host;
    int recorder_pid;
    double first_time, first_uptime;

    /* Its first sample's place on the one line of time that all files share. That is `first_time`,
     * unless the clock was set since an earlier file of the same recorder began. */
    double begins_at;
} InputFile;

/* Starts zeroed but for `request`. */
typedef struct {
    InputRequest request;
    ARRAY(InputFile) files; /* those that have samples, by `begins_at` within each search */
    Subject subject;        /* of them all */
    bool lacks_a_file, clock_was_set;
    Index seen, outside;   /* paths that were looked into, and those that the range rules out */
    LogSurvey *log_survey; /* of the one file, if that is a log */
    Arena text;
} Inputs;

/* Adds the files that have not been seen before. Those that cannot be read are skipped with a
 * warning if they are damaged or were found in a folder, unless no others are left. */
bool inputs_search(Inputs *inputs, Error *error);

/* Takes in what a file has said of its end. */
void inputs_take_subject(Inputs *inputs, const Subject *part);

void inputs_free(Inputs *inputs);
