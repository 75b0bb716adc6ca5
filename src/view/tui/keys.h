/* Takes a key or a click to the prompt, menu or binding that it is for. */
#pragma once

#include "view/tui/ui.h"

void keys_handle(Ui *ui, Input input);
