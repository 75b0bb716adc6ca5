/* Earlier snapshots of one host, in bounded memory: all the recent ones, and fewer as they age.
 * They keep the host, GPUs, processes and findings. */
#pragma once

#include "model/past/track.h"
#include "model/snapshot/keys.h"

/* A notable moment outlasts its neighbours. */
typedef enum {
    MOMENT_ORDINARY,
    MOMENT_BEFORE_END, /* of a process */
    MOMENT_OF_ONSET    /* of a finding */
} MomentKind;

typedef struct {
    double at;
    MomentKind kind;
    struct MomentContents *contents;
} KeptMoment;

/* Starts zeroed but for `retention`. With no seconds, it keeps only the latest. */
typedef struct {
    Retention retention;
    ARRAY(KeptMoment) list; /* the oldest first */
    size_t bytes, thin_at;
    ARRAY(struct BaseRow *) latest_bases, spare_bases;
    Buffer scratch;
} Moments;

/* The snapshot is of the time `at`, which must be after the last, and ages count from `now`. */
void moments_add(Moments *moments, const Snapshot *snapshot, double at, double now,
                 MomentKind kind);

/* As for a track. The first leaves the earlier ones empty. */
void moments_prepend(Moments *moments, Moments *earlier);
void moments_truncate(Moments *moments, double at);

/* The latest at or before a time, and the first after it. NULL where there is none. */
const KeptMoment *moments_until(const Moments *moments, double at);
const KeptMoment *moments_after(const Moments *moments, double at);

/* Replaces the snapshot's contents. */
void moment_recall(const KeptMoment *moment, Snapshot *snapshot);

/* Leaves them empty and ready to use. */
void moments_free(Moments *moments);
