/* The metric table: every reading, described once. Outputs walk it instead of naming readings. */
#pragma once

#include "base/text.h"
#include "model/schema/records.h"
#include "model/schema/unit.h"

/* What a consumer can ask a source for. A metric is read only while its group is asked for. */
typedef enum {
    GROUP_CORE = 1 << 0, /* always read */
    GROUP_HOST = 1 << 1,
    GROUP_HEALTH = 1 << 2,
    GROUP_XID = 1 << 3,
    GROUP_FAN = 1 << 4,
    GROUP_PSTATE = 1 << 5,
    GROUP_ENERGY = 1 << 6,
    GROUP_DETAIL = 1 << 7,
    GROUP_MODES = 1 << 8,
    GROUP_GPM = 1 << 9,
    GROUP_NVLINK = 1 << 10,
    GROUP_JOBS = 1 << 11,
    GROUP_PCIE = 1 << 12, /* holds the driver's lock for 40 ms per GPU */

    /* These add rows rather than columns. */
    GROUP_ANCESTORS = 1 << 13,
    GROUP_DESCENDANTS = 1 << 14, /* scans all of /proc */
    GROUP_HOLDERS = 1 << 15,     /* scans every process's open files */

    GROUP_AWAKE = 1 << 16, /* readings even from a suspended GPU, which wakes it */

    GROUP_MERGED = 1 << 17, /* given by the merging of hosts or recordings, and never asked for */

    /* What nvidia-smi's and gpustat's formats need beyond the rest. */
    GROUP_BOARD = 1 << 18,
    GROUP_LIMITS = 1 << 19,
    GROUP_SETTINGS = 1 << 20,
    GROUP_ENGINES = 1 << 21,
    GROUP_SENSORS = 1 << 22,
    GROUP_SLOWDOWNS = 1 << 23,
    GROUP_SAMPLES = 1 << 24,
    GROUP_INSTANCES = 1 << 25,
    GROUP_ARGUMENTS = 1 << 26,

    GROUP_GPUS_ALONE = 1 << 27, /* no processes or MIG instances, whose lists are slow */

    GROUPS_FOR_FINDINGS = GROUP_CORE | GROUP_HEALTH | GROUP_XID | GROUP_PSTATE | GROUP_JOBS,
    GROUPS_CHEAP = GROUP_PCIE - 1,
    GROUPS_RARE = GROUP_GPUS_ALONE - GROUP_BOARD,
} MetricGroup;

typedef uint32_t MetricGroups;

/* How a metric's values combine over time. */
typedef enum {
    AGGREGATE_IDENTITY, /* does not change, so it outlives a hang */
    AGGREGATE_LAST,
    AGGREGATE_MEAN,
    AGGREGATE_PEAK,
    AGGREGATE_COUNTER,
} Aggregate;

typedef struct {
    const char *key; /* in JSON, CSV and column lists */
    const char *title;
    const char *help;
    UnitId unit;
    Aggregate aggregate;
    MetricGroup group;
    uint16_t offset; /* of its Value in the record */
} Metric;

enum {
    SCOPE_MOST_METRICS = 160
};

/* The metrics of one kind of record. */
typedef struct {
    const char *name;
    const Metric *metrics;
    size_t count;
} Scope;

extern const Scope host_scope, gpu_scope, mig_scope, process_scope, job_scope, finding_scope;

#define METRIC_EACH(metric, scope)                                                                 \
    for (const Metric *metric = (scope)->metrics; metric < (scope)->metrics + (scope)->count;      \
         metric++)

/* A metric by its member's name, checked by the compiler. */
#define METRIC_OF(scope, Record, key) (&(scope).metrics[offsetof(Record, key) / sizeof(Value)])
#define GPU_METRIC(key) METRIC_OF(gpu_scope, Gpu, key)
#define PROCESS_METRIC(key) METRIC_OF(process_scope, Process, key)

/* Finds a metric by its key or its column title, in any case; NULL when there is none. */
const Metric *metric_find(const Scope *scope, Span name);

const char *metric_group_name(MetricGroup group);
const char *metric_aggregate_name(Aggregate aggregate);

/* `record` is of the metric's scope. */
static inline Value metric_get(const Metric *metric, const void *record)
{
    return *(const Value *)((const char *)record + metric->offset);
}

static inline void metric_set(const Metric *metric, void *record, Value value)
{
    *(Value *)((char *)record + metric->offset) = value;
}

/* Orders two known values of a metric. */
int metric_compare(const Metric *metric, Value a, Value b);

/* Gives every value that is VALUE_NONE this status. */
void record_fill(const Scope *scope, void *record, ValueStatus status);

/* Gives every reading this status, and keeps the record's identity. */
void record_forget_readings(const Scope *scope, void *record, ValueStatus status);
