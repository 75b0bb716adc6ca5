/* Reads the files that a command was given, with their warnings and a progress line on stderr. */
#pragma once

#include "cli/options.h"
#include "source/playback.h"

typedef struct {
    Playback *playback;
    Filter filter;
    Snapshot snapshot; /* the latest */
    bool filter_matched;
    Error mismatch;
    double progress_at; /* monotonic; infinite where there is no terminal to show it on */
    bool shows_progress;
} FileInput;

/* The files alone, for a command that shows warnings in its own way. NULL on an error. */
Playback *file_input_open_files(const Options *options, void (*warn_with)(const char *message),
                                Error *error);

/* Call file_input_close afterwards, whatever the result. */
bool file_input_open(FileInput *input, const Options *options, Error *error);

/* False at the end, and on an error, which is then set. */
bool file_input_next(FileInput *input, Error *error);

void file_input_close(FileInput *input);
