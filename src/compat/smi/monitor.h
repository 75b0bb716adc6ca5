/* dmon and pmon: a line for each GPU or process, at every interval. */
#pragma once

#include "compat/smi/cell.h"

#define DMON_LETTERS "pucvmet"
#define PMON_LETTERS "um"

typedef struct {
    bool of_processes;
    char letters[sizeof DMON_LETTERS]; /* the groups of columns, in their order */
    bool with_date, with_time;
} SmiMonitor;

Demand smi_monitor_demand(const SmiMonitor *monitor);
void smi_monitor_write_header(Buffer *out, const SmiMonitor *monitor, const Snapshot *snapshot);
void smi_monitor_write_rows(Buffer *out, const SmiMonitor *monitor, SmiRow row);
