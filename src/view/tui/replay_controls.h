/* Steering a replay, and saying where it stands. Each action is for a replay alone. */
#pragma once

#include "view/tui/ui.h"

void controls_step_forward(Ui *ui);
void controls_step_back(Ui *ui);
void controls_skip_forward(Ui *ui);
void controls_skip_back(Ui *ui);
void controls_faster(Ui *ui);
void controls_slower(Ui *ui);
void controls_next_finding(Ui *ui);
void controls_ask_for_time(Ui *ui);

/* Takes what was typed: 14:05, 14:05:30, 2026-12-25 14:05, 90s from the start, +10m or -10m. */
void controls_go_to(Ui *ui, const char *text);

/* Adds nothing unless the source is a replay. */
void controls_describe(const Ui *ui, Line *line);
