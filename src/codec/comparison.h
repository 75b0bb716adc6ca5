/* Two runs' summaries, with their phases, findings and kernels paired up. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "codec/summary_tree.h"

typedef enum {
    BEFORE,
    AFTER,
    SIDE_COUNT
} Side;

/* It points into the summaries. */
typedef struct {
    const char *name;
    const json_t *records[SIDE_COUNT]; /* the first of that name, or NULL */
    size_t counts[SIDE_COUNT];
} Pair;

typedef ARRAY(Pair) Pairs;

/* Starts zeroed but for the first two members. It owns the summaries. */
typedef struct {
    const char *paths[SIDE_COUNT];
    json_t *summaries[SIDE_COUNT];
    Pairs phases;
    Pairs findings; /* by kind */
    Pairs kernels;  /* the greatest change in time first; none unless both were traced */
} Comparison;

void comparison_pair_up(Comparison *comparison);

/* One that a run does not have took no time there. */
Value pair_kernel_figure(const Pair *kernel, Side side, const char *key);

/* Unknown for a run that has no samples. */
Value pair_finding_count(const Comparison *comparison, const Pair *kind, Side side);

void comparison_json_write(Buffer *out, const Comparison *comparison);
void comparison_free(Comparison *comparison);
