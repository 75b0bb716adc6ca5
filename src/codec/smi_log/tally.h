/* What a log's lines have shown so far, beside their rows. */
#pragma once

#include "base/index.h"
#include "codec/smi_log/flaws.h"
#include "codec/smi_log/values.h"

typedef struct {
    char *text; /* which is changed */
    size_t number;
    bool may_be_cut; /* it has no ending */
    bool is_cut;     /* zero bytes follow it */
} LogLine;

/* Starts zeroed. Free `unknown_titles` afterwards. */
typedef struct {
    size_t headers, tables, rows; /* each table counts as a header too */
    size_t guessed_labels;        /* rows with a prefix that their header lacks */
    size_t spoilt_rows;           /* lines that begin as a row does */
    size_t first_spoilt_line;
    char first_cause[200];
    size_t points, commas; /* rows with each as their decimal mark */
    DateOrder dates;
    bool has_unclear_dates, has_unclear_marks, has_fractions, has_percentages, has_labels;
    Index unknown_titles;
} LineTally;

void tally_add_row(LineTally *tally, Flaws *flaws, LogLine line, const RowRemarks *remarks);
void tally_add_unreadable(LineTally *tally, Flaws *flaws, LogLine line, const RowRemarks *remarks);
void tally_add_unknown_title(LineTally *tally, Flaws *flaws, const char *title);
