/* Which process metrics a table shows, and how its rows are ordered. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/snapshot/snapshot.h"

typedef struct {
    const Metric *items[SCOPE_MOST_METRICS];
    size_t count;
} Columns;

typedef struct {
    const Metric *metric; /* NULL for the rows' places, which descend from the busiest */
    bool descending;
} SortOrder;

/* Names are keys, titles or short aliases, separated by commas. */
bool columns_parse(Columns *columns, const char *list, Error *error);
void columns_to_list(const Columns *columns, Buffer *list);

/* What suits these processes and this width. `ended` may be NULL. */
void columns_choose(Columns *columns, const Snapshot *snapshot, const Snapshot *ended, int width);

/* What a source must be asked for to fill them. */
MetricGroups columns_groups(const Columns *columns, const Metric *sorted_by);

bool columns_include(const Columns *columns, const Metric *metric);

/* A new column goes before a command that comes last. */
void columns_add(Columns *columns, const Metric *metric);
void columns_remove(Columns *columns, const Metric *metric);

/* Quantities from the largest down, and names and ids upwards. */
SortOrder sort_order_for(const Metric *metric);

/* A column's name, with + in front for ascending or - for descending. */
bool sort_order_parse(SortOrder *order, const char *text, Error *error);
