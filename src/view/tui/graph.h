/* Area graphs of recent history, side by side. */
#pragma once

#include "model/summary/history.h"
#include "view/text/line.h"

typedef struct {
    const char *title;
    const Track *const *tracks; /* may hold NULLs */
    size_t track_count;
    Trend trend;
    bool sums; /* over the tracks, as opposed to taking their mean */
    UnitId unit;
    double top; /* of the axis; raised to the highest point if it is lower or NaN */
    Style style;
} Graph;

/* Adds `lines` lines: a title, and the rest for the plots. `interval` is in seconds. */
void graphs_draw(Page *page, const Graph *graphs, size_t count, int width, int lines,
                 double interval);

/* The three graphs of one GPU. `*track` must outlive them. */
void graphs_of_gpu(Graph graphs[TREND_COUNT], const Gpu *gpu, const Track *const *track);
