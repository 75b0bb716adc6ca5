/* A finished summary's GPU-hours as a table, for a spreadsheet. */
#pragma once

#include "model/summary/summary.h"

void accounts_csv_write(Buffer *out, const Summary *summary, AccountKind kind);
