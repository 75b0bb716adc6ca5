/* Lays out process rows, for `ps` and for the live view. */
#pragma once

#include "view/table/rows.h"
#include "view/text/grid.h"

typedef struct {
    const Snapshot *snapshot;
    const Rows *rows;
    size_t first, count; /* the rows to lay out */
    const Columns *columns;
    const SortOrder *marked; /* gets an arrow in the header; may be NULL */
    int width;               /* that commands are fitted to; UNLIMITED_WIDTH cuts nothing */
    bool full_commands;
} ProcessTable;

/* Fills a cleared grid with a header and the rows, and measures it. */
void process_table_fill(const ProcessTable *table, Grid *grid);

/* Adds a process's shortened command, with its task or what is wrong with it. */
void cell_command(Line *line, const Process *process, int room, const char *const *others,
                  size_t other_count);

/* Goes before the command of a process or job that is over. */
void cell_ended(Line *line, double seconds_ago);
