/* The tightest CPU quota among a process's cgroups, of either version, and how often it bites. */
#pragma once

#include "base/buffer.h"
#include "model/schema/value.h"
#include "probe/system/procfs.h"

/* A zeroed one is ready to use. */
typedef struct {
    Value cpus;              /* VALUE_NONE where there is no quota */
    Value throttled_percent; /* of the periods since the last read */
    Buffer stat_path;
    double periods, throttled, searched_at;
} CpuQuota;

/* `now` is monotonic. */
void cpu_quota_read(CpuQuota *quota, Procfs *procfs, int pid, double now);

void cpu_quota_free(CpuQuota *quota);
