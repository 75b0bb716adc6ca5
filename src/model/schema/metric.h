/* The metric table: every reading, described once. Outputs walk it instead of naming readings. */
#pragma once

#include "base/text.h"
#include "model/schema/records.h"
#include "model/schema/unit.h"

/* clang-format off */
enum { COST_CHEAP, COST_RARE, COST_SPECIAL };

enum {
#define GROUP(id, ...) GROUP_BIT_##id,
#include "model/schema/groups.def"
};

/* GCC and Clang widen an enum to fit its values. */
typedef enum {
#define GROUP(id, ...) GROUP_##id = UINT64_C(1) << GROUP_BIT_##id,
#include "model/schema/groups.def"
    GROUPS_CHEAP = 0
#define GROUP(id, name, cost) | (COST_##cost == COST_CHEAP ? GROUP_##id : 0)
#include "model/schema/groups.def"
    , GROUPS_RARE = 0
#define GROUP(id, name, cost) | (COST_##cost == COST_RARE ? GROUP_##id : 0)
#include "model/schema/groups.def"
    , GROUPS_FOR_FINDINGS = GROUP_CORE | GROUP_HEALTH | GROUP_XID | GROUP_PSTATE | GROUP_JOBS
} MetricGroup;
/* clang-format on */

typedef uint64_t MetricGroups;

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
    SCOPE_MOST_METRICS = 192
};

/* The metrics of one kind of record. */
typedef struct {
    const char *name;
    const Metric *metrics;
    size_t count;
} Scope;

#define SCOPE(name) extern const Scope name##_scope;
#include "model/schema/tables.def"

/* All of them, and then NULL. */
extern const Scope *const scopes[];

#define METRIC_EACH(metric, scope)                                                                 \
    for (const Metric *metric = (scope)->metrics; metric < (scope)->metrics + (scope)->count;      \
         metric++)

/* A metric by its member's name, checked by the compiler. */
#define METRIC_OF(scope, Record, key) (&(scope).metrics[offsetof(Record, key) / sizeof(Value)])
#define GPU_METRIC(key) METRIC_OF(gpu_scope, Gpu, key)
#define PROCESS_METRIC(key) METRIC_OF(process_scope, Process, key)

/* Finds a metric by its key or its column title, in any case; NULL when there is none. */
const Metric *metric_find(const Scope *scope, Span name);

/* The same for the exact key alone, which is never that of a private metric. */
const Metric *metric_with_key(const Scope *scope, const char *key);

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
