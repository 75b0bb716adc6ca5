/* What each kind of finding means, and the one definition of a healthy GPU that follows from it. */
#pragma once

#include "base/format.h"
#include "model/snapshot/snapshot.h"

/* Cures that several rules give. */
#define CURE_RESET                                                                                 \
    "End its jobs, stop monitors such as warptop, and reset it with 'nvidia-smi -r'; or reboot"
#define CURE_REBOOT "End the machine's jobs, and reboot it"
#define CURE_REPLACE "Take it out of service, and ask its vendor to test or replace it"

typedef enum {
    ABOUT_HOST,
    ABOUT_HARDWARE,
    ABOUT_USE,
} FindingTopic;

typedef struct {
    Severity gravest;
    FindingTopic topic;
    const char *cure;
} KindFacts;

const KindFacts *kind_facts(FindingKind kind);

/* The gravest finding that makes a GPU less than healthy, or NULL. */
const Finding *finding_against_health(const Snapshot *snapshot, const Gpu *gpu);

/* Call it after any change to a snapshot's findings. It gives those of an older warptop what they
 * lack, drops those that are symptoms of another, puts the most urgent first, and sets each GPU's
 * `health`. */
void findings_settle(Snapshot *snapshot);

/* Adds those `others` whose kind and subject are not among `findings` yet. */
void findings_add_missing(FindingList *findings, const FindingList *others);
