/* Reads a row's cells by the columns of its header. */
#pragma once

#include "codec/smi_log/header.h"
#include "codec/smi_log/row.h"

/* What one cell may not show, but others of the same log do. A zeroed one knows nothing. */
typedef struct {
    DateOrder dates;
    char decimal_mark;
    bool ignores_times; /* as the user has given their interval */
} Spelling;

/* What the cells of one row showed, beside their values. Its texts are within the cells. */
typedef struct {
    Spelling spelling;
    const char *host;
    const char *unclear_number; /* such as 19.818, where that matters */
    bool has_unclear_mark, took_for_thousands;
    const char *failure; /* such as [Unknown Error] */
    const LogColumn *failed_column;
    bool has_fraction, has_percentage; /* a percentage between 0 and 1, and one above that */
    bool has_unclear_date;
    bool may_be_cut; /* its last cell looks like the start of the previous row's */
    char foreign_zone[8];

    /* Where it is no row. */
    size_t cells_read;
    char cause[200];
} RowRemarks;

/* `remarks` starts zeroed. */
bool log_row_read(Row *row, RowRemarks *remarks, LogHeader *header, const Cells *cells,
                  Spelling spelling);

/* For a cell of nvidia-smi's table. False if it holds neither a reading nor an error. */
bool log_value_read(Row *row, RowRemarks *remarks, const Metric *metric, const char *cell);
