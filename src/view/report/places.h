/* The tables of places that the text report, the page and a notebook's display share. */
#pragma once

#include "model/summary/summary.h"
#include "view/text/grid.h"

enum {
    PLACE_TABLE_COLUMNS = 4,
    PLACE_TABLE_MOST_ROWS = 8,
    MOST_PLACE_TABLES = 3
};

typedef struct {
    char title[64], remark[160];
    const char *columns[PLACE_TABLE_COLUMNS + 1]; /* as for a Grid's header */
    char cells[PLACE_TABLE_MOST_ROWS][PLACE_TABLE_COLUMNS][512];
    size_t row_count, left_out;
} PlaceTable;

/* Returns how many apply. Where each process last was is told if the job hung, or `ended_badly`. */
size_t report_place_tables(const StackSummary *stacks, bool ended_badly,
                           PlaceTable tables[MOST_PLACE_TABLES]);

/* Gives the grid its header and its cells. */
void place_table_fill(const PlaceTable *table, Grid *grid);

typedef struct {
    char text[512];
} UnreadNotice;

/* Says that stacks could not be read, and why. */
UnreadNotice report_unread(const StackSummary *stacks);

/* Whether it was a command that failed, or whose end was not recorded. */
bool report_ended_badly(const Summary *summary);
