/* A line graph of one trend over the time window's span, in a box. */
#pragma once

#include "view/tui/ui.h"

enum {
    GRAPHS_MOST_ACROSS = 4
};

/* One line: a GPU, a process or the host. */
typedef struct {
    const Track *track; /* may be NULL */
    const void *record; /* at the moment on show */
    int label;          /* its index or rank */
    Style style;
    Layer layer;
} Series;

typedef ARRAY(Series) SeriesList;

typedef struct {
    const char *title;
    Trend trend;
    const Metric *metric;
    const Metric *limit; /* the most that a record can have; may be NULL */
    Style style;         /* of a line that is alone */
    const SeriesList *series;
    const char *noun;      /* for what labels count: "GPU" or "rank" */
    const Series *subject; /* whose value the title gives; NULL for that of all */
    int gpu;               /* whose findings are marked, or NO_GPU for all */
} Graph;

/* Adds `lines` lines, with the graphs side by side. */
void graphs_draw(const Ui *ui, Page *page, const Graph *graphs, int count, int lines);
