/* `warptop status`: one line per GPU, with who uses it. */
#pragma once

#include "model/snapshot.h"
#include "view/table/line.h"

void status_table_render(Page *page, const Snapshot *snapshot, int width);
