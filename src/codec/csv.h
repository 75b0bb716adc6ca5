/* Writes CSV as RFC 4180 describes it, but for lines that end in a plain newline. */
#pragma once

#include "base/buffer.h"
#include "model/schema/unit.h"

/* Each cell is written with the comma that follows it, which csv_end_row takes back. */

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void csv_text(Buffer *out, const char *text);

/* An unknown value is an empty cell. */
void csv_value(Buffer *out, UnitId unit, Value value);

void csv_end_row(Buffer *out);
