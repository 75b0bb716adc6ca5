#include "serve/past/charts.h"

#include "codec/json.h"
#include "model/summary/usage.h"

enum {
    MOST_GPUS = 64,
    MOST_STEPS = CHARTS_MOST_POINTS + 2 /* as neither end need fall on a step's edge */
};

typedef struct {
    Mean util, power;
    Value memory;
} Step;

typedef struct {
    const DigestGpu *latest;
    Step *steps;
} Chart;

typedef struct {
    double start, step_seconds;
    size_t step_count;
    ARRAY(Chart) list;
    Index index;
} Charts;

static Value value_of(float number)
{
    return isnan(number) ? (Value){0} : value_number(number);
}

static void add_points(const Charts *charts, Step *steps, const Digest *digest,
                       const DigestGpu *gpu)
{
    ARRAY_EACH (point, gpu->points) {
        double middle = digest->origin + (point->step + 0.5) * digest->step_seconds;
        double position = (middle - charts->start) / charts->step_seconds;
        if (!(position >= 0 && position < (double)charts->step_count))
            continue;
        Step *step = &steps[(size_t)position];
        mean_add(&step->util, value_of(point->util_percent), 1);
        mean_add(&step->power, value_of(point->power_watts), 1);
        usage_raise_peak(&step->memory, value_of(point->memory_bytes));
    }
}

/* GPUs past the limit get no steps. */
static void add_gpu(Charts *charts, const Digest *digest, const DigestGpu *gpu)
{
    if (!index_has(&charts->index, KEY(gpu->key)) && ARRAY_ADD(charts->list, (Chart){gpu}))
        index_add(&charts->index, KEY(gpu->key), charts->list.count - 1);
    size_t position = index_find(&charts->index, KEY(gpu->key));
    if (position >= MIN(charts->list.count, MOST_GPUS))
        return;
    Chart *chart = &charts->list.items[position];
    chart->latest = gpu;
    if (chart->steps || (chart->steps = calloc(MOST_STEPS, sizeof(Step))))
        add_points(charts, chart->steps, digest, gpu);
}

static void write_chart(Buffer *out, const Chart *chart, size_t step_count)
{
    const DigestGpu *gpu = chart->latest;
    const Value unknown = value_unknown(VALUE_STALE);
    const char *keys[] = {"util_percent", "memory_used_bytes", "power_watts"};
    json_open(out, '{');
    json_pair(out, "host", gpu->host);
    json_field(out, "gpu", UNIT_ID, value_number((double)gpu->key.index));
    json_field(out, "name", UNIT_TEXT, value_text_if_any(gpu->name, VALUE_NONE));
    json_field(out, "memory_total_bytes", UNIT_BYTES, gpu->memory_total_bytes);
    json_field(out, "power_limit_watts", UNIT_WATTS, gpu->power_limit_watts);
    for (size_t trend = 0; trend < COUNT_OF(keys); trend++) {
        json_key(out, keys[trend]);
        json_open(out, '[');
        for (const Step *step = chart->steps; step < chart->steps + step_count; step++) {
            Value values[] = {mean_or(step->util, unknown), step->memory,
                              mean_or(step->power, unknown)};
            json_number(out, value_or_nan(values[trend]), 0);
        }
        json_close(out, ']');
    }
    json_close(out, '}');
}

static int by_place(const void *first, const void *second)
{
    const DigestGpu *a = ((const Chart *)first)->latest;
    const DigestGpu *b = ((const Chart *)second)->latest;
    int order = strverscmp(a->host, b->host);
    return order ? order : COMPARE(a->key.index, b->key.index);
}

void charts_write(Buffer *out, Digests digests, const PastQuery *query, double step_seconds)
{
    Charts charts = {.start = (double)(int64_t)(query->range.since / step_seconds) * step_seconds,
                     step_seconds};
    charts.step_count =
        (size_t)MIN((query->range.until - charts.start) / step_seconds + 1, MOST_STEPS);
    ARRAY_EACH (digest, digests)
        ARRAY_EACH (gpu, (*digest)->gpus)
            if (!query->host[0] || text_equal(query->host, gpu->host))
                add_gpu(&charts, *digest, gpu);
    size_t found = charts.list.count;
    ARRAY_KEEP(chart, charts.list, chart->steps);
    ARRAY_SORT(charts.list, by_place);

    json_field(out, "start_time", UNIT_TIME, value_number(charts.start));
    json_key(out, "step_seconds");
    json_number(out, step_seconds, 6);
    json_key(out, "gpus");
    json_open(out, '[');
    ARRAY_EACH (chart, charts.list) {
        write_chart(out, chart, charts.step_count);
        free(chart->steps);
    }
    json_close(out, ']');
    json_field(out, "gpus_left_out", UNIT_COUNT, value_number((double)(found - charts.list.count)));
    ARRAY_FREE(charts.list);
    index_free(&charts.index);
}
