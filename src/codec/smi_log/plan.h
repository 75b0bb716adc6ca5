/* How to read one log. No single line shows these things, so survey.h finds them first. */
#pragma once

#include "codec/smi_log/values.h"

/* Starts zeroed but for `interval`, `spelling.ignores_times` and `last_line`. */
typedef struct {
    Spelling spelling;
    double interval;  /* seconds between samples that have no times */
    size_t last_line; /* as the file may grow meanwhile */
    Buffer header;    /* for rows that come before any; may be empty */

    bool has_no_labels; /* a line such as "loss: 3, 4" is no row behind a prefix */

    bool drops_times; /* it has some, but too few to go by */
    bool has_clock;   /* otherwise that of the first row is taken */
    LogTimeKind clock;
    bool by_position; /* rows that name no GPU are GPU 0, 1 and so on after each header */
    bool by_turns;    /* rows without times give all of one GPU, and then all of the next */

    bool is_shuffled; /* a time that goes back is a row out of order, and no clock that was set */
    double lateness;  /* the most seconds by which a row is older than one before it */
} LogPlan;
