/* Splits the lines of nvidia-smi's logs, and reads their cells, also as spreadsheets rewrite them.
 */
#pragma once

#include "base/text.h"
#include "model/schema/unit.h"

enum {
    SMI_MOST_CELLS = 512
};

typedef struct {
    char *items[SMI_MOST_CELLS]; /* trimmed and unquoted, within the line that was split */
    size_t count;
} Cells;

/* A `separator` of ' ' stands for any run of blanks. Empty cells at the end are dropped. */
void cells_split(Cells *cells, char *line, char separator);

/* A number with or without its unit, in the metric's own unit; "[N/A]" and "-" are unsupported.
 * `header_unit` is what the column's title says, such as "MiB". False if it is anything else. */
bool cell_read_number(const char *cell, UnitId unit, const char *header_unit, Value *value);

typedef enum {
    TIME_READ,
    TIME_OF_DAY,
    TIME_WITHOUT_SECONDS,
    TIME_AMBIGUOUS,
    TIME_UNREADABLE
} TimeReading;

/* A local time as nvidia-smi or a spreadsheet writes it. TIME_OF_DAY gives seconds since midnight.
 */
TimeReading cell_read_time(const char *cell, double *seconds);
