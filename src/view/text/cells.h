/* Values as people read them. An unknown one is "-" (does not apply), "n/a" (unsupported) or "?".
 */
#pragma once

#include "model/snapshot/snapshot.h"
#include "view/text/line.h"

#define UNLIMITED_WIDTH 1000000

void cell_value(Line *line, Style style, UnitId unit, Value value);

/* 55.1/79.6G and 612/700W; the part alone where the whole is unknown. */
void cell_part_of(Line *line, Style style, UnitId unit, Value part, Value whole);

void cell_temperature(Line *line, const Gpu *gpu);

/* Coloured by its health. */
Style gpu_index_style(const Gpu *gpu, Style healthy);
void cell_gpu_index(Line *line, const Gpu *gpu);

/* Whether the metric is read, and given by some GPU that answers. */
bool any_gpu_has(const Snapshot *snapshot, const Metric *metric);

/* Whether one of these throttle reasons holds, on a GPU that is not found healthy. */
bool gpu_is_slowed_by(const Gpu *gpu, uint64_t reasons);

/* The product's name without the maker's: "H100 80GB HBM3". */
const char *gpu_short_name(const Gpu *gpu);

/* Such as "MIG 1g.10gb", or "CPX.NPS4". */
void cell_partition_title(Line *line, Style style, int indent, const Gpu *gpu,
                          const MigInstance *mig);

/* Why a GPU has no readings; NULL when it has. */
const char *gpu_trouble(const Gpu *gpu);
void cell_gpu_trouble(Line *line, const Gpu *gpu); /* for one that has some */

/* The host's name, or the label that marks a demo. */
void cell_host_title(Line *line, const Snapshot *snapshot);

/* A finding's mark, whose style says how urgent it is. */
Style finding_style(const Finding *finding);

/* Which findings have their cure on a line below. */
typedef enum {
    CURES_NONE,
    CURES_OF_WARNINGS,
    CURES_ALL
} Cures;

/* Adds each finding, and what limits the process list, as wrapped lines. */
void page_add_finding(Page *page, const Finding *finding, Cures cures, int width);
void page_add_findings(Page *page, const Snapshot *snapshot, Cures cures, int width);
void page_add_caveats(Page *page, const Snapshot *snapshot, int width);
