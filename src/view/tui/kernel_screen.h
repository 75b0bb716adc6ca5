/* The screen of kernels, and that of one kernel's whole name. A live view reads traces only while
 * they show. */
#pragma once

#include "view/tui/ui.h"

/* For the selected process's job or, on a screen that selects none, for every traced process. */
void kernel_screen_open(Ui *ui);
void kernel_screen_close(Ui *ui);
bool kernel_screen_is_open(const Ui *ui);

Sink kernel_screen_sink(Ui *ui);

void kernel_screen_select(Ui *ui, int position);
void kernel_screen_show_name(Ui *ui);
void kernel_screen_next_process(Ui *ui);
void kernel_screen_widen(Ui *ui);
void kernel_screen_switch_period(Ui *ui);

/* Adds at most `lines` to the frame. */
void kernel_screen_draw(Ui *ui, int lines);
void kernel_screen_draw_name(const Ui *ui, Page *page);
