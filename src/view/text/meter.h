/* Bars and sparklines. */
#pragma once

#include "view/text/line.h"

/* Fills exactly `width` columns. `share` runs from 0 to 1; NaN leaves them blank. */
void meter_bar(Line *line, Style style, double share, int width);

/* The glyph that is `share` of a cell high: at least the lowest, and a blank for NaN. */
const char *meter_level(double share);

/* The glyph that is 0 to 8 eighths of a cell high. */
const char *meter_eighths(int eighths);
