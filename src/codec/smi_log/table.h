/* The lines of the table that nvidia-smi prints without flags. */
#pragma once

#include "codec/smi_log/values.h"

/* A GPU has two lines, and this keeps the first until the second comes. Starts zeroed. */
typedef struct {
    char first_line[160];
    char kept[160]; /* which the latest row borrows from */
} LogTable;

typedef enum {
    TABLE_LINE_FOREIGN,
    TABLE_LINE_EMPTY, /* such as a rule or titles */
    TABLE_LINE_ROW,
} TableLine;

bool log_table_begins(const char *line);

/* Changes the text. */
TableLine log_table_read(LogTable *table, char *line, Row *row, RowRemarks *remarks);
