/* A finished summary for the terminal. */
#pragma once

#include "model/summary/summary.h"
#include "view/text/line.h"

/* A brief one, as after `warptop run`, has no table of GPUs. */
void report_text_render(Page *page, const Summary *summary, int width, bool brief);
