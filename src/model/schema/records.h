/* The things that a snapshot describes. Each member is a row of the tables in metrics/. */
#pragma once

#include "model/schema/value.h"

/* clang-format off */
#define SCOPE(name) typedef struct {
#define METRIC(key, ...) Value key;
#define END_SCOPE(name) } RECORD;
#include "model/schema/tables.def"
/* clang-format on */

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
    LIST_UNAVAILABLE,
    LIST_PARTIAL /* it has our own user's processes, but others may be missing */
} ListState;
typedef enum {
    SM_FROM_DRIVER,
    SM_FROM_DEVICE,
    SM_FROM_FDINFO
} SmSource;
typedef enum {
    UTIL_FROM_DRIVER,
    UTIL_FROM_FDINFO,
    UTIL_FROM_TIME_AWAKE
} UtilSource;

typedef enum {
    VENDOR_NVIDIA,
    VENDOR_AMD,
    VENDOR_INTEL,
    VENDOR_COUNT
} Vendor;

typedef enum {
    PROCESS_COMPUTE,
    PROCESS_GRAPHICS,
    PROCESS_COMPUTE_AND_GRAPHICS,
    PROCESS_MPS,
    PROCESS_HOLDER,
} ProcessType;

typedef enum {
    STATE_RUNNING,
    STATE_SLEEPING,
    STATE_BLOCKED, /* in a sleep that no signal ends, as for a disk */
    STATE_STOPPED,
    STATE_ZOMBIE,
} ProcessState;

/* What a thread sleeps on, by its wait channel. */
typedef enum {
    WAIT_OTHER,
    WAIT_LOCK,
    WAIT_PIPE,
    WAIT_POLL,
    WAIT_SOCKET,
    WAIT_CONNECTION,
    WAIT_TIMER,
    WAIT_CHILD,
    WAIT_STORAGE,
    WAIT_TERMINAL,
} Wait;

/* What the names in a stack say that its thread does. */
typedef enum {
    ACTIVITY_OTHER,
    ACTIVITY_COLLECTIVE, /* waits for other ranks, or may, as in a backward pass */
    ACTIVITY_MESSAGE,    /* sends to one rank, or receives from one */
    ACTIVITY_GPU_WAIT,
    ACTIVITY_LOADING,
    ACTIVITY_QUEUE, /* takes from a queue that a thread or a child fills */
    ACTIVITY_CHECKPOINT,
    ACTIVITY_VALIDATION,
    ACTIVITY_COMPILING,
    ACTIVITY_STARTING,
    ACTIVITY_PREPARING, /* by a name that says so only if it computes */
    ACTIVITY_AWAITING_WORK,
    ACTIVITY_DEBUGGER,
} Activity;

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

/* NVML's values, but for the last. */
typedef enum {
    RECOVERY_NONE,
    RECOVERY_RESET,
    RECOVERY_REBOOT,
    RECOVERY_DRAIN_PEER_TRAFFIC,
    RECOVERY_DRAIN_AND_RESET,
    RECOVERY_IMEX_DOMAIN,
    RECOVERY_BUS_RESET,
    RECOVERY_SYSTEM_REBOOT,
    RECOVERY_OTHER, /* from a driver that is newer than this list */
} RecoveryAction;

/* From the mildest to the gravest, as are the next. */
typedef enum {
    FAULT_NONE,
    FAULT_CORRUPT_INFOROM,
    FAULT_POWER_CABLES,
    FAULT_RESET_REQUIRED,
} ReportedFault;

typedef enum {
    HEALTH_OK,
    HEALTH_DEGRADED,
    HEALTH_FAULTY,
} GpuHealth;

/* From the most urgent to the least. Findings are shown in this order, and then in their kinds'. */
typedef enum {
    SEVERITY_CRITICAL,
    SEVERITY_WARNING,
    SEVERITY_NOTICE,
} Severity;

#define KIND(id, ...) FINDING_##id,
typedef enum {
#include "model/schema/kinds.def"
    FINDING_KIND_COUNT
} FindingKind;
#undef KIND

/* A set of kinds, with bit 1 << kind for each. */
typedef uint32_t FindingKinds;

static inline bool kinds_include(FindingKinds kinds, int kind)
{
    return kind >= 0 && kinds >> kind & 1;
}
