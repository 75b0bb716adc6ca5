/* What the page needs of recordings: each GPU's readings in steps, and the jobs and findings. It is
 * read a little at a time, and follows a file that grows. */
#pragma once

#include "model/events/event_finder.h"
#include "model/events/sight.h"
#include "model/summary/means.h"
#include "serve/past/worker.h"
#include "source/files/playback.h"

enum {
    DIGEST_MOST_ENDED = 2000 /* jobs, and as many findings */
};

/* NaN where unknown. Memory is the step's peak, and the others are its means. */
typedef struct {
    uint32_t step; /* its number, from the digest's origin */
    float util_percent, memory_bytes, power_watts;
} DigestPoint;

typedef struct {
    GpuKey key;
    char host[64], name[96];
    Value memory_total_bytes, power_limit_watts;
    ARRAY(DigestPoint) points;
    Mean util, power;               /* of the last point */
    double clear_from[SIGHT_COUNT]; /* the first time at which each sight was; or 0 */
} DigestGpu;

typedef struct {
    char *path;
    double origin, step_seconds; /* step N begins at origin + N * step_seconds, in Unix time */
    double first_time;           /* 0 until it has a sample */
    bool is_demo;
    ARRAY(DigestGpu) gpus;
    Index gpu_index;
    double clear_from[SIGHT_COUNT]; /* as a GPU's, for those that it lacks */

    EventFinder finder; /* with those that were still there in its last sample */
    Episodes ended;
    size_t ended_counts[2], left_out[2]; /* of findings, and of jobs */

    TimeRange range;
    Playback *playback; /* NULL before and after the reading */
    bool is_finished;
} Digest;

typedef ARRAY(Digest *) Digests;

/* `path` is a file or a folder. NULL when memory runs out. */
Digest *digest_new(const char *path, TimeRange range, double step_seconds);

/* Reads on until the monotonic deadline. Returns whether it has all that there is for now. One that
 * `may_grow` stays open for more. */
bool digest_read(Digest *digest, const PastSettings *settings, bool may_grow, double deadline);

/* The first time at which it would have had an earlier file's episode; 0 if it never would. */
double digest_first_sight(const Digest *digest, const Episode *episode);

void digest_free(Digest *digest);
