/* The things that a snapshot describes. Each member is a row of the tables in metrics/. */
#pragma once

#include "model/value.h"

#define METRIC(key, ...) Value key;

typedef struct {
#include "model/metrics/host.def"
} Host;

typedef struct {
#include "model/metrics/gpu.def"
} Gpu;

typedef struct {
#include "model/metrics/mig.def"
} MigInstance;

/* One process on one GPU: a process that uses three GPUs has three of these. */
typedef struct {
#include "model/metrics/process.def"
} Process;

typedef struct {
#include "model/metrics/job.def"
} Job;

typedef struct {
#include "model/metrics/finding.def"
} Finding;

#undef METRIC

/* The numbers behind enumerated values. unit.c has their public names. */

typedef enum {
    HOST_OK,
    HOST_STALE,
    HOST_DOWN
} HostState;
typedef enum {
    GPU_OK,
    GPU_STALE,
    GPU_LOST,
    GPU_DENIED,
    GPU_ASLEEP
} GpuState;
typedef enum {
    LIST_OK,
    LIST_UNAVAILABLE
} ListState;
typedef enum {
    SM_FROM_DRIVER,
    SM_FROM_DEVICE
} SmSource;

typedef enum {
    PROCESS_COMPUTE,
    PROCESS_GRAPHICS,
    PROCESS_COMPUTE_AND_GRAPHICS,
    PROCESS_MPS,
    PROCESS_HOLDER,
} ProcessType;

typedef enum {
    COMPUTE_DEFAULT,
    COMPUTE_EXCLUSIVE_THREAD,
    COMPUTE_PROHIBITED,
    COMPUTE_EXCLUSIVE_PROCESS,
} ComputeMode;

/* Bits, with NVML's values. */
typedef enum {
    THROTTLE_IDLE = 0x1,
    THROTTLE_APPLICATION_CLOCKS = 0x2,
    THROTTLE_POWER_CAP = 0x4,
    THROTTLE_HARDWARE = 0x8,
    THROTTLE_SYNC_BOOST = 0x10,
    THROTTLE_SOFTWARE_THERMAL = 0x20,
    THROTTLE_HARDWARE_THERMAL = 0x40,
    THROTTLE_POWER_BRAKE = 0x80,
    THROTTLE_DISPLAY = 0x100,
    THROTTLE_BOARD_LIMIT = 0x200,
    THROTTLE_RELIABILITY = 0x400,

    /* Those that a healthy, fully loaded GPU does not show. */
    THROTTLE_TROUBLE = THROTTLE_HARDWARE | THROTTLE_SOFTWARE_THERMAL | THROTTLE_HARDWARE_THERMAL |
                       THROTTLE_POWER_BRAKE,
} ThrottleReason;

/* From the most urgent to the least, which is the order that findings are shown in. */
typedef enum {
    FINDING_HOST_UNREACHABLE,
    FINDING_DRIVER_HUNG,
    FINDING_GPU_LOST,
    FINDING_ECC,
    FINDING_XID,
    FINDING_STRAGGLER,
    FINDING_RANKS_SHARE_GPU,
    FINDING_THROTTLED,
    FINDING_UNATTRIBUTED_MEMORY,
    FINDING_MEMORY_NEARLY_FULL,
    FINDING_IDLE_HOLDER,
    FINDING_PCIE_DEGRADED,
    FINDING_GPU_UNUSED,
} FindingKind;
