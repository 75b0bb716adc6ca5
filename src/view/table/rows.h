/* The rows of a process table: sorted, or as a tree. */
#pragma once

#include "view/table/columns.h"

typedef struct {
    Process process;    /* its texts are the snapshot's */
    bool is_total;      /* its GPU memory and SM% are those of its whole branch */
    size_t place;       /* of its job in a BusyOrder */
    Value gone_seconds; /* since it left its GPU; VALUE_NONE while it is there */
    int depth;
    uint64_t rails; /* bit d is set where more rows follow at depth d + 1 */
} Row;

typedef ARRAY(Row) Rows;

/* CPU use that is not known yet is replaced by the mean over the process's life. NULL when memory
 * runs out. */
Row *rows_add(Rows *rows, const Process *process);

/* Unknown values go last either way. */
void rows_sort(Rows *rows, SortOrder order);

/* Puts each row under its ancestors, which gain a row with their branch's totals. */
void rows_make_tree(Rows *rows, const Snapshot *snapshot, SortOrder order);
