/* What the writer and the reader of recordings agree on. docs/recording-format.md is the contract.
 */
#pragma once

#include "model/snapshot/tables.h"
#include "model/summary/subject.h"

enum {
    RECORDING_VERSION = 1,
    RECORDING_LONGEST_LINE = 4 << 20, /* bytes, and more for each description in its member: */
    RECORDING_LONGEST_ROW = 1024,
    RECORDING_FREE_IDS = 16384, /* of one table in one member; higher ones must come in order */
    RECORDING_MOST_IDS = 1 << 21,
    RECORDING_GZIP_WINDOW = 15 + 16, /* zlib's way to ask for a 32 KiB window and gzip's framing */
};

#define RECORDING_GROUPS                                                                           \
    (GROUPS_FOR_FINDINGS | GROUP_HOST | GROUP_ENERGY | GROUP_FAN | GROUP_GPM | GROUP_NVLINK)
#define RECORDING_EXTRA_GROUPS                                                                     \
    (GROUP_STACKS | GROUP_TRACES | GROUP_KERNELS | GROUP_ALLOCATIONS | GROUP_PHASES | GROUP_MERGED)
#define RECORDING_ROWS ROWS_ANCESTORS

/* A description has an `id` of its own, so a finding's goes by this key. */
#define RECORDING_FINDING_ID "finding_id"

extern const char *const recording_subject_names[SUBJECT_GPUS + 1];

/* The strings that stand for unknown values: "u", "d" and "s". null is a value that does not apply.
 */
extern const char *const recording_unknown_marks[VALUE_STATUS_COUNT];
