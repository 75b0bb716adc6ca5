/* What nvidia-smi prints without flags, with -L and with --version. */
#pragma once

#include "compat/smi/cell.h"

enum {
    SMI_TABLE_GROUPS = GROUP_HEALTH | GROUP_FAN | GROUP_PSTATE | GROUP_MODES | GROUP_SETTINGS |
                       GROUP_INSTANCES | GROUP_ARGUMENTS
};

void smi_write_table(Buffer *out, const Snapshot *snapshot);
void smi_write_list(Buffer *out, const Snapshot *snapshot);
void smi_write_version(Buffer *out, const Snapshot *snapshot);

/* How much of a driver's version names its library: the 590.48 of 590.48.01. */
int smi_release_length(const char *version);
