#include "model/schema/metric.h"

/* clang-format off */
#define SCOPE(name) static const Metric name##_metrics[] = {
#define METRIC(key, unit, aggregate, group, title, help) \
    {#key, title, help, UNIT_##unit, AGGREGATE_##aggregate, GROUP_##group, offsetof(RECORD, key)},
#define END_SCOPE(name) }; \
    _Static_assert(COUNT_OF(name##_metrics) <= SCOPE_MOST_METRICS, "raise SCOPE_MOST_METRICS"); \
    const Scope name##_scope = {#name, name##_metrics, COUNT_OF(name##_metrics)};
#include "model/schema/tables.def"
/* clang-format on */

const Scope *const scopes[] = {
#define SCOPE(name) &name##_scope,
#include "model/schema/tables.def"
    NULL};

static bool names(Span name, const char *candidate)
{
    return span_equal_any_case(name, span_of(candidate));
}

const Metric *metric_find(const Scope *scope, Span name)
{
    METRIC_EACH (metric, scope)
        if (names(name, metric->key) || names(name, metric->title))
            return metric;
    return NULL;
}

const Metric *metric_with_key(const Scope *scope, const char *key)
{
    METRIC_EACH (metric, scope)
        if (*metric->key == *key && text_equal(metric->key, key) && metric->group != GROUP_PRIVATE)
            return metric;
    return NULL;
}

const char *metric_group_name(MetricGroup group)
{
    static const char *const by_bit[] = {
#define GROUP(id, name, cost) name,
#include "model/schema/groups.def"
    };
    return by_bit[__builtin_ctzll(group)];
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
