/* What nvidia-smi -q says of a GPU, described once for its text and its XML. */
#pragma once

#include "compat/smi/cell.h"

/* The words of -d that we have, as bits in the order of smi_section_names. */
typedef enum {
    SECTION_MEMORY = 1 << 0,
    SECTION_UTILIZATION = 1 << 1,
    SECTION_ECC = 1 << 2,
    SECTION_TEMPERATURE = 1 << 3,
    SECTION_POWER = 1 << 4,
    SECTION_CLOCK = 1 << 5,
    SECTION_COMPUTE = 1 << 6,
    SECTION_PIDS = 1 << 7,
    SECTION_PERFORMANCE = 1 << 8,
    SECTION_ROW_REMAPPER = 1 << 9,
} SmiSection;

/* The circumstances, beside a release, in which a line is left out. */
enum {
    PLAIN_QUERY = SMI_610 << 1, /* without -d */
    HAS_MARGINS = SMI_610 << 2, /* newer GPUs give their thresholds as margins, or "T.Limit" */
    NO_MARGINS = SMI_610 << 3,
    ECC_BY_BITS = SMI_610 << 4,  /* before Turing */
    ECC_BY_PLACE = SMI_610 << 5, /* SRAM and DRAM */
    ECC_BY_CHECK = SMI_610 << 6, /* and SRAM's by parity and SEC-DED */
    BEFORE_530 = SMI_610 << 7,   /* of the driver */
    FROM_530 = SMI_610 << 8,
};

typedef enum {
    LINE_VALUE,   /* N/A where it has no source */
    LINE_HEADING, /* of the lines that are indented further; with a source, only while that is known
                   */
    LINE_SAMPLES,
    LINE_PROCESS_NAME,
    LINE_INSTANCES, /* the lines under these two are repeated for each */
    LINE_PROCESSES,
} SmiLineKind;

/* A list of them ends in a zeroed one. */
typedef struct {
    int depth;               /* of its indent in the text */
    const char *label, *tag; /* NULL for a line that only the other form has */
    SmiSource source;
    unsigned unless;
    SmiLineKind kind;
} SmiLine;

typedef struct {
    SmiSection section; /* 0 for what only a plain query has */
    const SmiLine *lines;
} SmiLogPart;

/* In their order, up to a zeroed one. */
extern const SmiLogPart smi_log_parts[];
