/* Why a log's times go back: its clock was set, or its rows are out of order. */
#pragma once

#include "codec/smi_log/pass.h"

typedef struct {
    bool is_shuffled;
    bool is_guess; /* a clock that was set would explain it too */

    /* Where whole logs were joined: the interval of their first GPU, and their lengths added up. */
    double joined_interval, joined_seconds;
} Disorder;

/* Takes a pass in the order of the file. */
Disorder disorder_judge(const LogPass *pass, Error *error);

/* Whether the joined logs turn out to be of the same time, once a pass has sorted them. */
bool disorder_shows_two_loggers(const Disorder *disorder, const LogPass *sorted);
