/* Turns a log's lines into rows. Several loggers' lines may be mixed, each behind its own prefix.
 */
#pragma once

#include "base/error.h"
#include "base/index.h"
#include "codec/smi_log/flaws.h"
#include "codec/smi_log/prefix.h"
#include "codec/smi_log/table.h"

enum {
    LOG_MOST_HOSTS = 4096
};

/* What is remembered of the lines behind one prefix. */
typedef struct {
    LogHeader header; /* without columns while it has had none of its own */
    bool is_in_table;
    bool is_echoed; /* a command or a time came last, so a header is no second one */
    LogTable table;
    LogTime stamp; /* of its latest line that was only a time */
    size_t headers, position;
} Logger;

/* What the rows so far have shown. */
typedef struct {
    size_t headers, rows;
    size_t spoilt_rows; /* lines that begin as a row does */
    size_t first_spoilt_line;
    char first_cause[200];
    size_t points, commas; /* rows with each as their decimal mark */
    DateOrder dates;
    bool has_unclear_dates, has_unclear_marks, has_fractions, has_percentages, has_labels;
} ParserTally;

/* Starts zeroed but for its first two members. */
typedef struct {
    Spelling spelling;
    Flaws *flaws;

    ParserTally tally;
    Buffer first_header;
    size_t first_header_line;
    ARRAY(Logger) loggers;
    Index labels, unknown_titles;
    size_t latest;   /* the logger with the latest header */
    PrefixForm form; /* of that header */
    Prefix prefix;
    LogHeader spare;
    Buffer scratch;
    RowValue values[ROW_MOST_VALUES];
} LogParser;

typedef struct {
    char *text; /* which is changed */
    size_t number;
    bool may_be_cut; /* it has no ending */
} LogLine;

/* Whether the line gives a row. That and its host, which may be empty, last until the next call. */
bool log_parser_read(LogParser *parser, LogLine line, Row *row, const char **host);

/* Takes a header for the rows that come before any, as in a file that went through sort. */
void log_parser_assume_header(LogParser *parser, const char *line);

void log_parser_free(LogParser *parser);
