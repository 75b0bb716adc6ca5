/* The file through which the tracer hands its totals to warptop.
 *
 * Each traced process has one, named PID-HEX, in the folder that TRACE_FOLDER_VARIABLE gives. HEX
 * is the time at which it began. The tracer writes a file whose name starts with a dot and renames
 * it, so a reader never sees half of one. While it cannot write, a symbolic link PID-HEX.error
 * holds the errno in decimal.
 *
 * The file is a TraceHeader, `device_count` TraceDevices, `kernel_count` TraceKernels and then
 * `name_bytes` of names. Totals count from the start of the trace, and times are nanoseconds. */
#pragma once

#include <stdint.h>

#define TRACE_FOLDER_VARIABLE "WARPTOP_TRACE_FOLDER"
#define TRACE_ERROR_SUFFIX ".error"
#define TRACE_MAGIC "warptop1" /* without its NUL */

enum {
    TRACE_MOST_DEVICES = 64,
    TRACE_MOST_KERNELS = 2048,
    TRACE_LONGEST_NAME = 16000,
    TRACE_MOST_NAME_BYTES = 2 << 20,
    TRACE_SHORT_GAP_NS = 50000,
};

/* Why there is no trace, or why it has stopped. The comments say what `detail` and `code` hold. */
typedef enum {
    TRACE_NO_FAULT,
    TRACE_NO_CUPTI, /* nothing, or the loader's complaint about a library that it was given */
    TRACE_UNKNOWN_VERSION, /* the library's path; its version */
    TRACE_OTHER_PROFILER,  /* another tool has CUPTI, or has taken it over */
    TRACE_CUPTI_FAILED,    /* the function; its result */
    TRACE_BAD_TIMES,
    TRACE_NO_RESOURCES, /* what could not be had; an errno value */
} TraceFault;

typedef struct {
    char magic[8];
    uint32_t device_count, kernel_count, name_bytes;
    uint32_t is_finished; /* CUPTI's last records were fetched, as the process exited */

    int64_t pid;                         /* in its own PID namespace */
    uint64_t start_ticks, pid_namespace; /* the latter is its inode */
    char program[16];                    /* as in /proc/PID/comm */

    uint32_t fault;
    int32_t code;
    char detail[512];
    char cupti_path[512];

    uint64_t written_at; /* on CLOCK_MONOTONIC */
    uint64_t held_for;   /* how long CUPTI has kept records back, as beside an unfinished kernel */

    /* Records that CUPTI lost or that had no usable times, and so are in no total; and those that
     * came so late that they are missing from the unions alone. */
    uint64_t dropped_count, late_count;

    /* The NAME=VALUE entries of its environment that may give its rank, each ending in a NUL. */
    char launcher_variables[1024];
} TraceHeader;

typedef struct {
    uint32_t device; /* as CUDA numbers them in that process */
    uint32_t has_uuid;
    uint8_t uuid[16]; /* of the whole GPU, also under MIG */

    uint64_t delivered_at; /* when its latest record came, on CLOCK_MONOTONIC */
    uint64_t start;        /* of its first work, on CUPTI's clock */
    uint64_t traced;       /* from there to the last end */

    /* Unions of intervals: of all records, of all kernels, of NCCL's kernels and of the others. */
    uint64_t busy, kernel, communication, compute;
    uint64_t short_gaps; /* idle time in gaps of up to TRACE_SHORT_GAP_NS */

    uint64_t kernel_count;
    uint64_t to_device_bytes, to_host_bytes;
    uint64_t pageable_to_device_bytes, pageable_to_host_bytes; /* parts of those two */
    uint64_t on_device_bytes;                                  /* within it, or to a peer */
} TraceDevice;

/* One name, on all devices. An entry without a name stands for those that there was no room for. */
typedef struct {
    uint64_t count, time;
    uint32_t name_offset, name_length; /* among the names, which are as CUPTI gave them */
} TraceKernel;
