/* A place in one of a playback's files: the sample that it is at, and the one after that. */
#pragma once

#include "source/files/inputs.h"

typedef struct {
    size_t file; /* its position among the inputs */
    Reader *reader;
    bool has_next;
    double since;       /* the Unix time from which its samples are given */
    bool has_given;     /* any */
    bool is_giving;     /* the latest, so that a clock that is set back ends nothing */
    bool was_cut;       /* the range left out some of the file */
    bool clock_was_set; /* between two of its samples */

    Snapshot current, next; /* `current` has no groups until there is one */

    /* Their places on the shared line of time, and the clocks of the latest that was read. */
    double current_at, next_at;
    double read_time, read_uptime;
} Cursor;

/* Goes to the file's first sample in the range, or to shortly before `seek_time` if that is later.
 * NULL on an error. */
Cursor *cursor_open(const Inputs *inputs, size_t file, double seek_time, Error *error);

/* Reads `next`, if there is one. */
void cursor_read_ahead(Cursor *cursor, const Inputs *inputs, Error *error);

void cursor_close(Cursor *cursor);
