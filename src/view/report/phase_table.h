/* The table of a tracker's phases that the text report and the page share. */
#pragma once

#include "model/summary/summary.h"
#include "view/report/text_table.h"

void phase_table_fill(TextTable *table, const Summary *summary, size_t most_rows);
