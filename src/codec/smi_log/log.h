/* Tells a log of nvidia-smi's from other files.
 *
 * A log is read in stages. parser.h makes rows of its lines, series.h says which GPU each is about,
 * placing.h says when, rows.h puts them in order, and samples.h gathers them into snapshots.
 * survey.h runs all but the last beforehand, to make the plan that they follow. */
#pragma once

#include "codec/recording/lines.h"

enum {
    LOG_MOST_LINES_BEFORE_HEADER = 100000,
    LOG_MOST_BYTES_BEFORE_HEADER = 32 << 20
};

typedef enum {
    LOG_FOUND,
    LOG_WITHOUT_HEADER, /* its lines look like rows */
    LOG_OF_QUERY,       /* of -q, which is not read */
    LOG_NONE,
} LogSearch;

/* Looks for a header from the start of the file. */
LogSearch log_search(Lines *lines, Error *error);
