#include "model/schema/metric.h"

#include <strings.h>

#define METRIC(key, unit, aggregate, group, title, help)                                           \
    {#key, title, help, UNIT_##unit, AGGREGATE_##aggregate, GROUP_##group, offsetof(RECORD, key)},

#define RECORD Host
static const Metric host_metrics[] = {
#include "model/schema/metrics/host.def"
};
#undef RECORD

#define RECORD Gpu
static const Metric gpu_metrics[] = {
#include "model/schema/metrics/gpu.def"
};
#undef RECORD

#define RECORD MigInstance
static const Metric mig_metrics[] = {
#include "model/schema/metrics/mig.def"
};
#undef RECORD

#define RECORD Process
static const Metric process_metrics[] = {
#include "model/schema/metrics/process.def"
};
#undef RECORD

#define RECORD Job
static const Metric job_metrics[] = {
#include "model/schema/metrics/job.def"
};
#undef RECORD

#define RECORD Finding
static const Metric finding_metrics[] = {
#include "model/schema/metrics/finding.def"
};
#undef RECORD

_Static_assert(COUNT_OF(gpu_metrics) <= SCOPE_MOST_METRICS, "the largest scope fits");

const Scope host_scope = {"host", host_metrics, COUNT_OF(host_metrics)};
const Scope gpu_scope = {"gpu", gpu_metrics, COUNT_OF(gpu_metrics)};
const Scope mig_scope = {"mig", mig_metrics, COUNT_OF(mig_metrics)};
const Scope process_scope = {"process", process_metrics, COUNT_OF(process_metrics)};
const Scope job_scope = {"job", job_metrics, COUNT_OF(job_metrics)};
const Scope finding_scope = {"finding", finding_metrics, COUNT_OF(finding_metrics)};

static bool names(Span name, const char *candidate)
{
    return strlen(candidate) == name.length && strncasecmp(name.start, candidate, name.length) == 0;
}

const Metric *metric_find(const Scope *scope, Span name)
{
    METRIC_EACH (metric, scope)
        if (names(name, metric->key) || names(name, metric->title))
            return metric;
    return NULL;
}

const char *metric_group_name(MetricGroup group)
{
    static const char *const by_bit[] = {
        "core",        "host",    "health",    "xid",     "fan",       "pstate",    "energy",
        "detail",      "modes",   "gpm",       "nvlink",  "jobs",      "pcie",      "ancestors",
        "descendants", "holders", "awake",     "merged",  "board",     "limits",    "settings",
        "engines",     "sensors", "slowdowns", "samples", "instances", "arguments", "gpus_alone",
    };
    _Static_assert(1 << (COUNT_OF(by_bit) - 1) == GROUP_GPUS_ALONE, "every group has a name");
    return by_bit[__builtin_ctz(group)];
}

const char *metric_aggregate_name(Aggregate aggregate)
{
    static const char *const words[] = {
        [AGGREGATE_IDENTITY] = "fixed", [AGGREGATE_LAST] = "last",       [AGGREGATE_MEAN] = "mean",
        [AGGREGATE_PEAK] = "peak",      [AGGREGATE_COUNTER] = "counter",
    };
    return words[aggregate];
}

int metric_compare(const Metric *metric, Value a, Value b)
{
    return metric->unit == UNIT_TEXT ? strverscmp(a.text, b.text) : COMPARE(a.number, b.number);
}

void record_fill(const Scope *scope, void *record, ValueStatus status)
{
    METRIC_EACH (metric, scope)
        if (metric_get(metric, record).status == VALUE_NONE)
            metric_set(metric, record, value_unknown(status));
}

void record_forget_readings(const Scope *scope, void *record, ValueStatus status)
{
    METRIC_EACH (metric, scope)
        if (metric->aggregate != AGGREGATE_IDENTITY)
            metric_set(metric, record, value_unknown(status));
}
