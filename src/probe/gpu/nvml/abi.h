/* The part of NVML's binary interface that warptop uses, in its own declarations, so that building
 * needs no CUDA toolkit. tests/unit/test_nvml_abi.c compares all of it with NVIDIA's header. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    NV_NOT_ASKED = -1, /* warptop's own: the call was not made */
    NV_OK = 0,
    NV_INVALID_ARGUMENT = 2,
    NV_NOT_SUPPORTED = 3,
    NV_NO_PERMISSION = 4,
    NV_NOT_FOUND = 6,
    NV_BUFFER_TOO_SMALL = 7,
    NV_INSUFFICIENT_POWER = 8,
    NV_DRIVER_NOT_LOADED = 9,
    NV_TIMEOUT = 10,
    NV_NO_FUNCTION = 13,
    NV_CORRUPT_INFOROM = 14,
    NV_GPU_LOST = 15,
    NV_RESET_REQUIRED = 16,
    NV_BLOCKED_BY_OS = 17,
    NV_DRIVER_MISMATCH = 18,
    NV_STRUCT_MISMATCH = 25,
    NV_DEPRECATED = 26,
    NV_NO_GPU = 28,
    NV_UNKNOWN = 999,
} NvResult;

typedef struct NvDeviceOpaque *NvDevice;
typedef struct NvEventSetOpaque *NvEventSet;
typedef struct NvGpmSampleOpaque *NvGpmSample;

#define NV_STRUCT_VERSION(Type, version) ((unsigned)sizeof(Type) | (unsigned)(version) << 24)
#define NV_MEMORY_NOT_AVAILABLE UINT64_MAX
#define NV_NO_INSTANCE UINT32_MAX
#define NV_ALL_LINKS UINT32_MAX

enum {
    NV_TEXT_SIZE = 96, /* holds any name, UUID or version */
    NV_SENSOR_GPU = 0,
    NV_THRESHOLD_SHUTDOWN = 0,
    NV_THRESHOLD_SLOWDOWN = 1,
    NV_THRESHOLD_MEMORY_MAX = 2,
    NV_THRESHOLD_GPU_MAX = 3,
    NV_THRESHOLD_TARGET = 5,
    NV_CLOCK_GRAPHICS = 0,
    NV_CLOCK_SM = 1,
    NV_CLOCK_MEMORY = 2,
    NV_CLOCK_VIDEO = 3,
    NV_PCIE_TX = 0,
    NV_PCIE_RX = 1,
    NV_ECC_CORRECTED = 0,
    NV_ECC_UNCORRECTED = 1,
    NV_ECC_VOLATILE = 0,
    NV_ECC_AGGREGATE = 1,
    NV_LOCATION_DRAM = 2,
    NV_LOCATION_SRAM = 7,
    NV_POLICY_POWER = 0,
    NV_POLICY_THERMAL = 1,
    NV_SAMPLES_POWER = 0,
    NV_SAMPLES_UTIL = 1,
    NV_SAMPLES_MEMORY_BUS = 2,
    NV_SAMPLES_ENCODER = 3,
    NV_SAMPLES_DECODER = 4,
    NV_SAMPLES_SM_CLOCK = 5,
    NV_SAMPLES_MEMORY_CLOCK = 6,
    NV_EVENT_XID = 0x8,
    NV_FIELD_ECC_UNCORRECTED = 4,
    NV_FIELD_RETIRED_CORRECTED = 29,
    NV_FIELD_RETIRED_UNCORRECTED = 30,
    NV_FIELD_POWER_CAP_TIME = 74,
    NV_FIELD_SYNC_BOOST_TIME = 76,
    NV_FIELD_MEMORY_TEMPERATURE = 82,
    NV_FIELD_NVLINK_TX_KIB = 138,
    NV_FIELD_NVLINK_RX_KIB = 139,
    NV_FIELD_REMAPPED_CORRECTED = 142,
    NV_FIELD_REMAPPED_UNCORRECTED = 143,
    NV_FIELD_REMAP_PENDING = 144,
    NV_FIELD_REMAP_FAILED = 145,
    NV_FIELD_POWER_AVERAGE = 185,
    NV_FIELD_POWER_INSTANT = 186,
    NV_FIELD_POWER_LIMIT = 190,
    NV_FIELD_SHUTDOWN_MARGIN = 193,
    NV_FIELD_SLOWDOWN_MARGIN = 194,
    NV_FIELD_MEMORY_MAX_MARGIN = 195,
    NV_FIELD_GPU_MAX_MARGIN = 196,
    NV_FIELD_RECOVERY_ACTION = 230,
    NV_FIELD_SW_THERMAL_TIME = 269,
    NV_FIELD_HW_THERMAL_TIME = 270,
    NV_FIELD_POWER_BRAKE_TIME = 271,
    NV_POWER_OF_MODULE = 1, /* a field's scope */
    NV_POWER_OF_MEMORY = 2,
    NV_FABRIC_COMPLETED = 3,
    NV_GPM_VERSION = 1,
    NV_GPM_GRAPHICS_ACTIVITY = 1,
    NV_GPM_SM_ACTIVITY = 2,
    NV_GPM_SM_OCCUPANCY = 3,
    NV_GPM_TENSOR_ACTIVITY = 5,
    NV_GPM_DRAM_ACTIVITY = 10,
    NV_GPM_CAPACITY = 512, /* NVIDIA's array grows with each release; this has room to spare */
};

typedef struct {
    char short_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} NvPci;

typedef struct {
    unsigned version, domain, bus, device, device_id, subsystem_id, base_class, subclass;
    char bus_id[32];
} NvPciExtended;

typedef struct {
    unsigned sms, copy_engines, decoders, encoders, jpeg_decoders, optical_flow_engines;
    unsigned gpu_slices, compute_slices;
    uint64_t memory_mib;
} NvAttributes;

typedef struct {
    unsigned gpu, memory;
} NvUtilization;

/* Also the layout of BAR1 memory. `used` includes what the driver reserves. */
typedef struct {
    uint64_t total, free, used;
} NvMemory;

typedef struct {
    unsigned version;
    uint64_t total, reserved, free, used;
} NvMemoryV2;

typedef struct {
    unsigned version, sensor;
    int celsius;
} NvTemperature;

typedef struct {
    unsigned version;
    int celsius;
} NvMargin;

typedef struct {
    uint64_t unix_microseconds, nanoseconds;
} NvViolation;

typedef struct {
    unsigned version, channel_pending, tpc_pending;
} NvRepairStatus;

/* NVIDIA has published this with a version first, and as the flag alone, under one symbol. */
typedef struct {
    unsigned version_or_flag, flag;
} NvUnrepairable;

typedef struct {
    unsigned version;
    struct {
        uint64_t parity, secded, corrected;
    } lifetime, since_load;
    uint64_t sources[5];
    unsigned threshold_exceeded;
} NvSramStatus;

/* Banks, by how many of their spare rows are left. */
typedef struct {
    unsigned max, high, partial, low, none;
} NvSpareRows;

typedef struct {
    unsigned sessions, frames_per_second, latency_microseconds;
} NvCaptureStats;

typedef struct {
    uint8_t cluster[16];
    NvResult status;
    unsigned clique;
    uint8_t state;
} NvFabric;

typedef struct {
    unsigned pid;
    uint64_t memory;
} NvProcessV1;

typedef struct {
    unsigned pid;
    uint64_t memory;
    unsigned gpu_instance, compute_instance;
} NvProcess;

/* What the _v3 lists held in drivers 535.43 to 535.86. No later header has it. */
typedef struct {
    NvProcess process;
    uint64_t protected_memory;
} NvWideProcess;

typedef struct {
    unsigned pid;
    uint64_t unix_microseconds;
    unsigned sm, memory_bus, encoder, decoder;
} NvProcessSample;

typedef enum {
    NV_TYPE_DOUBLE,
    NV_TYPE_UINT,
    NV_TYPE_ULONG,
    NV_TYPE_ULONGLONG,
    NV_TYPE_LONGLONG,
    NV_TYPE_INT,
    NV_TYPE_USHORT,
} NvFieldType;

typedef union {
    double real;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
} NvNumber;

typedef struct {
    uint64_t microseconds;
    NvNumber value;
} NvSample;

typedef struct {
    unsigned id, scope;
    int64_t timestamp, latency;
    NvFieldType type;
    NvResult result;
    NvNumber value;
} NvField;

typedef struct {
    NvDevice device;
    uint64_t type, data;
    unsigned gpu_instance, compute_instance;
} NvEvent;

typedef struct {
    unsigned version, supported;
} NvGpmSupport;

typedef struct {
    unsigned id;
    NvResult result;
    double value;
    char *labels[3];
} NvGpmMetric;

typedef struct {
    unsigned version, count;
    NvGpmSample older, newer;
    NvGpmMetric metrics[NV_GPM_CAPACITY];
} NvGpmQuery;

/* Shapes that several functions share. */
typedef NvResult NvGetNumber(NvDevice, unsigned *);
typedef NvResult NvGetNumberOf(NvDevice, unsigned which, unsigned *);
typedef NvResult NvGetTwoNumbers(NvDevice, unsigned *, unsigned *);
typedef NvResult NvGetWideNumber(NvDevice, uint64_t *);
typedef NvResult NvGetText(NvDevice, char *, unsigned size);
typedef NvResult NvGetProcesses(NvDevice, unsigned *count, void *entries);

/* The library's functions. Those that it lacks are NULL, so call them through NV_CALL. */
typedef struct {
#define FUNCTION(member, Type, ...) __typeof__(Type) *member;
#include "probe/gpu/nvml/functions.def"

    size_t process_v3_size; /* bytes in an entry of this driver's _v3 lists */
} Nvml;
