#include "model/summary/means.h"

#include "model/jobs/jobs.h"
#include "model/schema/metric.h"

void mean_add(Mean *mean, Value value, double seconds)
{
    if (value_known(value))
        *mean = (Mean){mean->sum + value.number * seconds, mean->seconds + seconds};
}

Value mean_or(Mean mean, Value fallback)
{
    return mean.seconds > 0 ? value_number(mean.sum / mean.seconds) : fallback;
}

/* A row's key leaves its last word free. */
static Key mean_key(Key row, const Metric *metric)
{
    _Static_assert(sizeof(ProcessKey) < sizeof(Key) && sizeof(GpuKey) < sizeof(Key), "no room");
    row.words[COUNT_OF(row.words) - 1] = (uintptr_t)metric;
    return row;
}

static bool has_rate(const Metric *metric, const void *record)
{
    return metric->aggregate == AGGREGATE_MEAN && value_known(metric_get(metric, record));
}

static void add_row(Means *means, const Scope *scope, const void *record, Key row, double seconds)
{
    METRIC_EACH (metric, scope) {
        if (!has_rate(metric, record))
            continue;
        size_t position = index_find(&means->index, mean_key(row, metric));
        if (position == INDEX_NONE) {
            position = means->means.count;
            if (!ARRAY_ADD(means->means, (Mean){0}))
                return;
            index_add(&means->index, mean_key(row, metric), position);
        }
        mean_add(&means->means.items[position], metric_get(metric, record), seconds);
    }
}

void means_add(Means *means, const Snapshot *snapshot)
{
    double seconds = means->has_begun ? snapshot->uptime - means->uptime : 0;
    means->has_begun = true;
    means->uptime = snapshot->uptime;
    if (!(seconds > 0))
        return;
    ARRAY_EACH (gpu, snapshot->gpus)
        add_row(means, &gpu_scope, gpu, KEY(gpu_key(snapshot, gpu)), seconds);
    ARRAY_EACH (process, snapshot->processes)
        add_row(means, &process_scope, process, KEY(process_row_key(process)), seconds);
}

static void apply_to_row(const Means *means, const Scope *scope, void *record, Key row)
{
    METRIC_EACH (metric, scope) {
        size_t position = has_rate(metric, record)
                              ? index_find(&means->index, mean_key(row, metric))
                              : INDEX_NONE;
        if (position != INDEX_NONE)
            metric_set(metric, record,
                       mean_or(means->means.items[position], metric_get(metric, record)));
    }
}

void means_apply(const Means *means, Snapshot *snapshot)
{
    if (!means->means.count)
        return;
    ARRAY_EACH (gpu, snapshot->gpus)
        apply_to_row(means, &gpu_scope, gpu, KEY(gpu_key(snapshot, gpu)));
    ARRAY_EACH (process, snapshot->processes)
        apply_to_row(means, &process_scope, process, KEY(process_row_key(process)));
    jobs_derive(snapshot);
}

void means_free(Means *means)
{
    ARRAY_FREE(means->means);
    index_free(&means->index);
}
