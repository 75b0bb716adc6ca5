/* A host file that is a table under a line of titles, as from a spreadsheet, sinfo or kubectl. */
#pragma once

#include "codec/hosts/settings.h"

/* Starts zeroed. */
typedef struct {
    Buffer titles; /* their line; empty until there is one */
    char separator;
    size_t host_column, column_count;
    Buffer scratch;
} HostTable;

/* False for a line that is no line of titles. */
bool host_table_begin(HostTable *table, Span line);

/* Its titles are the keys of its cells. `hosts` lasts until the next call. */
bool host_table_read_line(HostTable *table, Span line, Span *hosts, HostAccess *access,
                          UnusedSettings *unused, Error *error);

void host_table_free(HostTable *table);
