/* The GPUs' readings in an overview of the past. */
#pragma once

#include "serve/past/digest.h"

enum {
    CHARTS_MOST_POINTS = 360
};

/* Writes into an open object. `step_seconds` is a multiple of the digests' own. */
void charts_write(Buffer *out, Digests digests, const PastQuery *query, double step_seconds);
