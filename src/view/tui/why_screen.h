/* The screen that says why a job is slow, hung or dying. Stacks are sampled only while it shows. */
#pragma once

#include "view/tui/ui.h"

/* For the selected process's job or, on a screen that selects none, for every job. */
void why_screen_open(Ui *ui);
void why_screen_close(Ui *ui);

Sink why_screen_sink(Ui *ui);
void why_screen_draw(const Ui *ui, Page *page);
