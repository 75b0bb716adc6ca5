/* Follows traced processes through snapshots, and keeps their totals: those since each trace began,
 * and those of its last few seconds. Seconds are traced ones, so silence never passes for idleness:
 * while nothing is reported, the last figures stand and their age grows. */
#pragma once

#include "model/kernels/totals.h"
#include "model/snapshot/keys.h"

/* Work that goes on is reported sooner than this. */
#define PROFILE_USUAL_DELAY 2.5

enum {
    PROFILE_MOST_ENDED = 256, /* processes; earlier ones are summed into one */
    PROFILE_MOST_NAMES = 16384,
    PROFILE_MOST_NAME_BYTES = 16 << 20,
};

/* The readings that are kept of each counter. Recent figures run from OLDER to LISTED. */
typedef enum {
    READING_OLDER,
    READING_NEWER,
    READING_LISTED, /* from the latest snapshot with its kernels; recordings seldom have them */
    READING_COUNT
} Reading;

typedef struct {
    int device;
    Value gpu;            /* its index on its own host */
    double start_seconds; /* on CUPTI's clock, which hosts share as far as their own agree */
    Value age_seconds;
    KernelTotals latest, readings[READING_COUNT];
} TracedDevice;

typedef struct {
    double count, seconds;
} KernelRuns;

typedef struct {
    size_t name; /* a position among the profile's */
    KernelRuns readings[READING_COUNT];
} TracedKernel;

typedef struct {
    uint64_t id;
    char host[64], name[32], job[96];
    char fault[640], cure[256]; /* empty if nothing is wrong */
    Value pid, rank;
    Value held_seconds;
    bool has_ended;
    size_t folded_count; /* not 0 for the one that stands for this many that ended early */
    double folded_start, folded_end; /* of their work, as in TracedDevice */
    double dropped[READING_COUNT], dropped_count, late_count;
    bool has_older; /* otherwise its recent figures run from its start */
    ARRAY(TracedDevice) devices;
    ARRAY(TracedKernel) kernels;
    size_t last_sample, last_listed;
} TracedProcess;

/* Starts zeroed. */
typedef struct {
    bool forgets_ended; /* set by a live view: a process goes when snapshots no longer have it */
    size_t samples;
    ARRAY(TracedProcess) processes;
    ARRAY(const char *) names;
    size_t name_bytes;
    Arena texts;
    Index name_index;
} KernelProfile;

/* Passes over a snapshot without GROUP_TRACES. Kernels by name need GROUP_KERNELS too. */
void kernel_profile_add(KernelProfile *profile, const Snapshot *snapshot);

/* The time since CUDA reported on any of its GPUs; NaN if it never has. */
double traced_process_age(const TracedProcess *process);

/* Leaves it empty, and ready to use. */
void kernel_profile_free(KernelProfile *profile);
