#include "view/text/meter.h"

#include <math.h>

/* A rule rather than blocks, so that bars on adjacent lines do not run together. */
void meter_bar(Line *line, Style style, double share, int width)
{
    int end = line->width + width;
    if (!isnan(share) && width > 0) {
        int halves = MAX((int)(CLAMP(share, 0, 1) * width * 2 + 0.5), share >= 0.005);
        line_repeat(line, style, "━", halves / 2);
        line_repeat(line, style, "╸", halves % 2);
        line_repeat(line, STYLE_FAINT, "·", end - line->width);
    }
    line_pad(line, end);
}

const char *meter_eighths(int eighths)
{
    static const char *const levels[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return levels[CLAMP(eighths, 0, 8)];
}

const char *meter_level(double share)
{
    /* Never the full block, so that sparklines on adjacent lines do not run together. */
    return meter_eighths(isnan(share) ? 0 : 1 + (int)(CLAMP(share, 0, 1) * 6 + 0.5));
}
