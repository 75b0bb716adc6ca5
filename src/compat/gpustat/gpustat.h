/* gpustat's lines and its JSON, as of its release 1.1.1. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot/snapshot.h"

enum {
    GPUSTAT_WIDEST_NAME = -1
};

typedef struct {
    bool header, processes;
    bool command, full_command, user, pid;
    bool fan, encoder, decoder, power, power_limit;
    int name_width; /* 0 leaves names out; or GPUSTAT_WIDEST_NAME */
    bool color;
    const char *line_end;
} GpustatLook;

MetricGroups gpustat_groups(const GpustatLook *look);
void gpustat_write_lines(Buffer *out, const Snapshot *snapshot, const GpustatLook *look);

/* It needs the groups of a look that shows everything. */
void gpustat_write_json(Buffer *out, const Snapshot *snapshot);
