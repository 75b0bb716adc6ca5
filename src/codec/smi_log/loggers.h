/* What is remembered of a log's earlier lines: for each prefix, its header and its latest time. */
#pragma once

#include "base/index.h"
#include "codec/smi_log/prefix.h"
#include "codec/smi_log/table.h"

enum {
    LOG_MOST_HOSTS = 4096,
    LOG_MOST_EARLIER_HEADERS = 4
};

/* Whatever wrote the lines behind one prefix. */
typedef struct {
    LogHeader header; /* without columns while it has had none of its own */
    bool is_in_table;
    bool is_echoed; /* a command or a time came last, so a header is no second one */
    LogTable table;
    LogTime stamp; /* of its latest line that gave only a time */
    size_t stamp_line;
    size_t headers, tables; /* each table counts as a header too */
    size_t position;
} Logger;

/* A header that another has replaced. Its rows may go on, as when that other was only a stray line
 * with a title in it, or is a second query's. */
typedef struct {
    LogHeader header;
    PrefixForm form;
} EarlierHeader;

/* Starts zeroed. */
typedef struct {
    ARRAY(Logger) list;
    Index labels;
    size_t latest;                                   /* the one with the latest header */
    PrefixForm form;                                 /* of that header */
    EarlierHeader earlier[LOG_MOST_EARLIER_HEADERS]; /* the latest first */
} LoggerTable;

/* NULL where there is none, or where one more would be too many. Making one moves the others. */
Logger *loggers_find(const LoggerTable *loggers, const char *label);
Logger *loggers_make(LoggerTable *loggers, const char *label);

/* The logger's own, or else the latest; NULL before any. `logger` may be NULL. */
LogHeader *loggers_header_of(const LoggerTable *loggers, Logger *logger);

/* Makes it the logger's header and the latest, and leaves `header` with memory for the next. */
void loggers_take_header(LoggerTable *loggers, Logger *logger, LogHeader *header, PrefixForm form);

void loggers_free(LoggerTable *loggers);
