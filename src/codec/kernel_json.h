/* The kernels' part of a summary and of `warptop kernels --json`. docs/kernels.md describes it. */
#pragma once

#include "base/buffer.h"
#include "model/kernels/report.h"

/* Writes members into an open object. `report` is NULL where tracing was not asked for. */
void kernel_json_write(Buffer *out, const KernelReport *report);

/* Writes the member with the split into compute, communication, copies and idle time. */
void kernel_json_write_time_percent(Buffer *out, const KernelTotals *totals, int decimals);
