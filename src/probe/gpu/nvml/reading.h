/* One row of a table of device readings, and the readers that serve many rows. */
#pragma once

#include "probe/gpu/nvml/gpu.h"

typedef enum {
    EVERY_ROUND,
    EVERY_FEW_SECONDS,
    SELDOM, /* for what follows a memory error, which is itself read more often */
    ONCE
} Cadence;

typedef struct Reading Reading;
typedef NvResult Reader(NvGpu *gpu, const Reading *reading);

/* What a proof is about. */
typedef struct {
    const NvGpu *gpu;
    const Reading *reading;
    MetricGroups groups; /* that are demanded now */
    double at, age;      /* monotonic, and seconds */
} LastReading;

typedef bool Proof(const LastReading *last);

struct Reading {
    size_t metric; /* index in the GPU scope; its group decides whether the reading is wanted */
    Cadence cadence;
    Reader *read;

    /* For the readers that serve several rows. */
    double limit;    /* in the metric's unit; more than this is junk */
    size_t function; /* offset in Nvml */
    unsigned which;  /* the call's selector */
    double divisor;  /* from the driver's unit to the metric's; 0 means none */

    Proof *unchanged; /* may be NULL; see unchanged.h */
};

#define FILLS(key) (offsetof(Gpu, key) / sizeof(Value))
#define CALL(member) .function = offsetof(Nvml, member)
#define FUNCTION_OF(Type, gpu, reading)                                                            \
    (*(Type *const *)((const char *)(gpu)->api + (reading)->function))

/* Limits and divisors. */
#define ANY NV_LARGEST_EXACT
enum {
    PERCENT = 100,
    CELSIUS = 250,
    MHZ = 100000,
    WATTS = 20000,
    MILLI = 1000,
    NANO = 1000000000
};

/* The readings of GROUPS_RARE. */
extern const Reading rare_readings[];
extern const size_t rare_reading_count;

static inline const Metric *reading_metric(const Reading *reading)
{
    return &gpu_scope.metrics[reading->metric];
}

/* Scales and checks a number, and makes it the row's metric. Returns `result`. */
NvResult reading_store(NvGpu *gpu, const Reading *reading, NvResult result, double number);

/* Reads one field. The result is the call's or, if that worked, the field's own. */
NvResult reading_ask_field(const NvGpu *gpu, unsigned id, unsigned scope, double *number);

/* One for each shape of function in abi.h. Of two numbers, `which` selects the first or the second.
 */
Reader read_number, read_number_of, read_wide_number, read_one_of_two;
