/* The answer to /api/past. Each file is read once, and its digest is kept in memory. */
#pragma once

#include "serve/past/digest.h"

/* Starts zeroed but for `settings`, and lasts as long as its process. */
typedef struct {
    const PastSettings *settings;
    Digests files;
    Digest *close_up; /* of the latest range that was too short for those */
} Overview;

/* It reads for a moment at most, the newest files first, and says if the answer is not complete. */
void overview_write(Buffer *out, Overview *overview, const PastQuery *query);
