/* What a report's page and a notebook's display share: escaped text, and a timeline's shapes. */
#pragma once

#include "base/buffer.h"
#include "model/schema/unit.h"
#include "model/summary/timeline.h"
#include "view/text/grid.h"

#include <jansson.h>

/* page.html, with the styles and the script. */
void markup_begin_page(Buffer *out);

void markup_add_text(Buffer *out, const char *text);

/* `tag` may have attributes after its name. */
void markup_add_element(Buffer *out, const char *tag, const char *text);

/* Says where to find the rows that a page has no room for, if there are any. */
void markup_add_rest(Buffer *out, size_t count);

enum {
    CHART_HEIGHT = 100
}; /* and each bucket is 1 wide */

typedef struct {
    const char *title, *class;
    UnitId unit;
    const Timeline *timeline;
    double top; /* of the axis; raised to the peak if it is lower or NaN */
} Chart;

typedef enum {
    EDGE_ZERO,
    EDGE_LOW,
    EDGE_MEAN,
    EDGE_HIGH
} Edge;

/* An SVG path over `count` buckets. It steps along `upper` wherever there are readings, and back
 * along `lower` to close a shape. */
void markup_add_path(Buffer *out, const Chart *chart, size_t count, const char *attributes,
                     Edge upper, Edge lower);

/* Spreads one key of a summary's "timeline" over `count` buckets that span so many seconds. */
void markup_fill_timeline(Timeline *timeline, size_t count, double seconds, const json_t *steps,
                          const char *key);

/* These two carry their own styles, for a page that is not ours. The first frees the grid, whose
 * first row is its header. The second takes the chart's `class` for its colour. */
void markup_add_grid(Buffer *out, Grid *grid);
void markup_add_plot(Buffer *out, const Chart *chart, size_t count, const char *latest,
                     const char *length);
