/* Finds where a traced launch loses much of its time, and words that. */
#pragma once

#include "base/numbers.h"
#include "model/why/trace_window.h"

typedef enum {
    LOSS_COMMUNICATION,
    LOSS_COPIES,
    LOSS_TINY_KERNELS,
    LOSS_KIND_COUNT
} LossKind;

typedef struct {
    KernelTotals totals;
    Numbers ranks; /* empty if they are all that are traced */
} Sufferers;

typedef struct {
    bool has[LOSS_KIND_COUNT];
    Sufferers of_copies, of_tiny_kernels;
    Numbers late_ranks;               /* those that the others wait for in NCCL's kernels */
    double waiting_share, late_share; /* in communication: of the others' time, and of theirs */
} Losses;

/* It leaves out those that are only symptoms of the launch's findings. */
Losses losses_find(const LaunchTrace *trace, const Launch *launch, const FindingList *findings);
void losses_free(Losses *losses);

bool losses_exist(const Losses *losses);

/* Each adds a sentence for each loss to those in `out`. `is_contrary` begins with "But". */
void losses_word(Buffer *out, const Losses *losses, const LaunchTrace *trace, bool is_contrary);
void losses_word_cures(Buffer *out, const Losses *losses, const LaunchTrace *trace,
                       const Launch *launch);

/* "communication", "copies" or "tiny_kernels". */
const char *loss_name(LossKind kind);
