/* What the titles of a log's columns mean. */
#pragma once

#include "base/array.h"
#include "codec/cells.h"
#include "codec/smi_log/numbers.h"
#include "model/schema/metric.h"

typedef enum {
    COLUMN_UNKNOWN,
    COLUMN_UNNEEDED, /* it bears on nothing that is reported */
    COLUMN_VALUE,
    COLUMN_REASON, /* one bit of the throttle reasons */
    COLUMN_RESET,  /* whether the GPU needs one */
    COLUMN_DATE,
    COLUMN_TIME,
    COLUMN_UTC_TIME,
    COLUMN_ELAPSED,
    COLUMN_HOST,
} ColumnRole;

typedef struct {
    ColumnRole role;
    const Metric *metric;
    unsigned bit;
    Conversion conversion; /* of cells that name no unit */
    char previous[16];     /* the latest row's cell, if that was a number */
    char title[64];
} LogColumn;

/* Starts zeroed. Free `columns` afterwards. */
typedef struct {
    ARRAY(LogColumn) columns;
    uint64_t hash; /* of its text */
    size_t line;
    char separator;
    bool is_of_processes, names_gpus;
    bool is_monitors; /* dmon's or pmon's, which have short titles and a line of units */
    bool has_rows;
} LogHeader;

/* Reads a line of titles, or a command line with --query-gpu, and changes the text. False if it is
 * neither. With `strictly`, its first column must not be an unknown one. */
bool log_header_read(LogHeader *header, char *line, bool strictly);

/* Takes dmon's second line. False if this is none. */
bool log_header_read_units(LogHeader *header, char *line);

bool log_is_title(const char *text);
