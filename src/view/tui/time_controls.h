/* Moving through time, in a replay or in what a live view remembers, and saying where it stands. */
#pragma once

#include "view/tui/ui.h"

void controls_step_forward(Ui *ui);
void controls_step_back(Ui *ui);
void controls_skip_forward(Ui *ui);
void controls_skip_back(Ui *ui);
void controls_next_finding(Ui *ui);
void controls_ask_for_time(Ui *ui);
void controls_zoom_in(Ui *ui);
void controls_zoom_out(Ui *ui);
void controls_previous_finding(Ui *ui);

/* Goes on with a move that had to wait for recordings, which have just added to the past. */
void controls_follow_loading(Ui *ui);

/* For a replay alone. */
void controls_faster(Ui *ui);
void controls_slower(Ui *ui);

/* Does nothing in a replay. */
void controls_go_to_present(Ui *ui);

/* Takes what was typed: 14:05, 14:05:30, 2026-12-25 14:05, +10m, -10m; or 90s, which counts from a
 * replay's start, and otherwise back from now. */
void controls_go_to(Ui *ui, const char *text);

/* Adds nothing while the view is live. */
void controls_describe(const Ui *ui, Line *line);
