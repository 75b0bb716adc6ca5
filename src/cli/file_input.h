/* Reads the files that a command was given, with their warnings and a progress line on stderr. */
#pragma once

#include "cli/options.h"
#include "source/files/playback.h"

typedef struct {
    Playback *playback;
    Filter filter;
    Summary *summary;  /* that is being made, or NULL */
    Snapshot snapshot; /* the latest */
    bool filter_matched;
    Error mismatch;
    double progress_at; /* monotonic; infinite where there is no terminal to show it on */
    bool shows_progress;
} FileInput;

/* What the operands and options ask for, with warnings on stderr. */
InputRequest file_input_request(const Options *options);

/* Call file_input_close afterwards, whatever the result. */
bool file_input_open(FileInput *input, const Options *options, InputRequest request, Error *error);

/* False at the end, and on an error, which is then set. */
bool file_input_next(FileInput *input, Error *error);

/* Reads them all into a summary, which starts as summary.h says, and finishes that. */
bool file_input_sum_up(FileInput *input, Summary *summary, Error *error);

void file_input_close(FileInput *input);
