/* For how much of a subject's time on the GPUs its figures lacked a reading. */
#pragma once

#include "model/summary/accounts.h"

typedef enum {
    MEASURE_MEMORY,
    MEASURE_SM,
    MEASURE_ENERGY,
    MEASURE_COUNT
} Measure;

/* A zeroed one is ready to use. */
typedef struct {
    double seconds, unknown_seconds[MEASURE_COUNT];
    bool is_own_users; /* the subject's processes are, so a partial list has them all */
    bool is_on_gpu, is_unknown[MEASURE_COUNT]; /* in the snapshot at hand */
} Coverage;

/* `has_answered` is whether that GPU has, now or earlier. */
void coverage_note_processes(Coverage *coverage, const Snapshot *snapshot, const Gpu *gpu,
                             GpuUsers users, bool has_answered);

/* Closes the snapshot at hand, which stands for so many seconds. */
void coverage_advance(Coverage *coverage, const Snapshot *snapshot, double seconds);

Value coverage_unknown_percent(const Coverage *coverage, Measure measure);
