/* Turns a log's lines into rows. Several loggers' lines may be mixed, each behind its own prefix.
 */
#pragma once

#include "codec/smi_log/loggers.h"
#include "codec/smi_log/tally.h"

/* Starts zeroed but for its first three members. */
typedef struct {
    Spelling spelling;
    Flaws *flaws;
    bool has_no_labels; /* unless a header has one */

    LineTally tally;
    Buffer first_header;
    size_t first_header_line;
    LoggerTable loggers;
    Index odd_titles; /* unknown ones, which may be hosts' names */

    /* For the line at hand. */
    Prefix prefix;
    LogHeader spare;
    Buffer scratch;
    RowValue values[ROW_MOST_VALUES];
} LogParser;

/* Whether the line gives a row. That and its host, which may be empty, last until the next call. */
bool log_parser_read(LogParser *parser, LogLine line, Row *row, const char **host);

/* Takes a header for the rows that come before any, as in a file that went through sort. */
void log_parser_assume_header(LogParser *parser, const char *line);

void log_parser_free(LogParser *parser);
