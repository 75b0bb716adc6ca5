/* `warptop status`: one line per GPU, with who uses it. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "view/text/line.h"

void status_table_render(Page *page, const Snapshot *snapshot, int width);
