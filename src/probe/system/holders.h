/* Who has a GPU's device files open or mapped. The scan reads every process's files, so it is slow.
 */
#pragma once

#include "base/array.h"
#include "model/schema/value.h"
#include "probe/gpu/backend.h"
#include "probe/system/procfs.h"

/* The name that samplers give themselves, so that they can be left out. */
#define SAMPLER_PROCESS_NAME "warptop-sampler"

typedef struct {
    const GpuBackend *backend;
    int minor; /* DEVICE_CONTROL for a holder that has no one GPU's file */
} DeviceFile;

typedef struct {
    int pid;
    double start_ticks;
    DeviceFile device;
} Holder;

typedef struct {
    ARRAY(Holder) holders; /* one for each process and GPU */
    int hidden_count;      /* processes that we may not look into */
} HolderScan;

void holders_scan(HolderScan *scan, const char *procfs_root);

/* Whether a process has open the file through which WSL reaches every GPU. */
Value holders_has_wsl_device(const Procfs *procfs, int pid);
