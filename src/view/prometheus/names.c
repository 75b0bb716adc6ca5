#include "view/prometheus/names.h"

/* Every series of the scope has these as labels already, or they would make a new series with each
 * change, or they say nothing to another machine. */
static bool is_left_out(const Scope *scope, const Metric *metric)
{
    static const struct {
        const Scope *scope;
        const char *keys;
    } rows[] = {
        {&host_scope, "error pid_notice driver_notice monitor_pid"},
        {&gpu_scope, "index uuid"},
        {&mig_scope, "gpu uuid"},
        {&job_scope, "id user"},
        {&process_scope, "gpu gpu_uuid mig_uuid pid user name job_id rank start_ticks "
                         "unresolved_reason visible_devices rocr_visible_devices "
                         "hip_visible_devices ze_affinity_mask sm_source"},
    };
    TABLE_EACH (row, rows)
        if (row->scope == scope && text_position(row->keys, " ", metric->key) >= 0)
            return true;
    return metric->group == GROUP_MERGED;
}

static SeriesForm form_of(const Scope *scope, const Metric *metric)
{
    ValueType type = unit_get(metric->unit)->type;
    bool has_names = type == TYPE_CHOICE || type == TYPE_FLAGS;
    bool describes = has_names || type == TYPE_BOOLEAN || metric->unit == UNIT_ID;
    if (is_left_out(scope, metric))
        return FORM_NONE;
    if (type == TYPE_TEXT ||
        (describes && (scope == &process_scope || metric->aggregate == AGGREGATE_IDENTITY)))
        return FORM_INFO;
    return has_names ? FORM_STATES : FORM_NUMBER;
}

SeriesName series_name_of(const Scope *scope, const Metric *metric)
{
    /* The first that a key ends in. Prometheus keeps _count for histograms. */
    static const struct {
        const char *ending, *replacement;
        double scale;
    } endings[] = {
        {"_percent", "_ratio", 0.01},
        {"_mhz", "_hertz", 1e6},
        {"_time", "_time_seconds", 1},
        {"_microseconds", "_seconds", 1e-6},
        {"process_count", "processes", 1},
        {"unresolved_count", "unresolved_processes", 1},
        {"cpu_count", "cpus", 1},
        {"gpu_count", "gpus", 1},
        {"xid_count", "xid_events", 1},
        {"replay_count", "replays", 1},
        {"_count", "", 1},
        {"", "", 1},
    };
    SeriesName series = {form_of(scope, metric)};
    size_t length = strlen(metric->key);
    TABLE_EACH (row, endings) {
        size_t stem = length - MIN(strlen(row->ending), length);
        if (!text_equal(metric->key + stem, row->ending))
            continue;
        text_format(series.name, sizeof series.name, "warptop_%s_%.*s%s%s", scope->name, (int)stem,
                    metric->key, row->replacement,
                    metric->aggregate == AGGREGATE_COUNTER ? "_total" : "");
        series.scale = row->scale;
        break;
    }
    return series;
}
