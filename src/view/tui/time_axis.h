/* The foot of a graph: times, and marks where findings began. */
#pragma once

#include "view/text/canvas.h"
#include "view/tui/ui.h"

/* Adds as many columns as the canvas has, and rules it at each warning and at the moment on show.
 * `gpu` is the one whose findings are marked, or NO_GPU for all. */
void time_axis_draw(const Ui *ui, Line *line, Canvas *canvas, Steps steps, int gpu);

/* 90s, 5m or 24h. */
Formatted time_axis_format_span(double seconds);
