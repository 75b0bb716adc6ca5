/* Two runs side by side, for a terminal or as one page that loads nothing from elsewhere. */
#pragma once

#include "codec/comparison.h"
#include "view/text/line.h"

void comparison_text_render(Page *page, const Comparison *comparison, int width);
void comparison_html_write(Buffer *out, const Comparison *comparison);
