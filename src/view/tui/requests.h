/* What the user can do to processes: tag them, signal them and see their environment. */
#pragma once

#include "view/tui/ui.h"

void requests_toggle_tag(Ui *ui);

/* Opens the menu of signals for the tagged processes, or else the current one. */
void requests_choose_signal(Ui *ui);

/* Words the question that `ui->prompt.pending_signal` waits on, and takes its answer. */
void requests_describe_pending(const Ui *ui, Line *line);
void requests_answer(Ui *ui, bool confirmed);

void requests_show_environment(Ui *ui);
