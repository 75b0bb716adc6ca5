#include "codec/smi_log/log.h"

#include <strings.h>

#define TIME_CURE "; give the log's interval with -d, and its times will be ignored"
#define SAME_MOMENT 0.02 /* seconds; nvidia-smi stamps each GPU's row a little later */
#define BURST_RATIO 4
#define MOST_GPUS 16
#define DAY 86400.0

static const Metric *metric_titled(const char *title)
{
    static const char *const titles[][2] = {
        {"index", "index"},
        {"gpu", "index"},
        {"uuid", "uuid"},
        {"name", "name"},
        {"pci.bus_id", "pci_bus_id"},
        {"utilization.gpu", "util_percent"},
        {"sm", "util_percent"},
        {"utilization.memory", "memory_bus_percent"},
        {"mem", "memory_bus_percent"},
        {"utilization.encoder", "encoder_percent"},
        {"enc", "encoder_percent"},
        {"utilization.decoder", "decoder_percent"},
        {"dec", "decoder_percent"},
        {"memory.used", "memory_used_bytes"},
        {"fb", "memory_used_bytes"},
        {"memory.free", "memory_free_bytes"},
        {"memory.total", "memory_total_bytes"},
        {"memory.reserved", "memory_reserved_bytes"},
        {"power.draw", "power_watts"},
        {"power.draw.average", "power_watts"},
        {"power.draw.instant", "power_watts"},
        {"pwr", "power_watts"},
        {"power.limit", "power_limit_watts"},
        {"enforced.power.limit", "power_limit_watts"},
        {"temperature.gpu", "temperature_celsius"},
        {"gtemp", "temperature_celsius"},
        {"temp", "temperature_celsius"},
        {"temperature.memory", "memory_temperature_celsius"},
        {"mtemp", "memory_temperature_celsius"},
        {"clocks.current.sm", "sm_clock_mhz"},
        {"pclk", "sm_clock_mhz"},
        {"clocks.max.sm", "sm_clock_max_mhz"},
        {"clocks.current.memory", "memory_clock_mhz"},
        {"mclk", "memory_clock_mhz"},
        {"clocks_event_reasons.active", "throttle_reasons"},
        {"clocks_throttle_reasons.active", "throttle_reasons"},
        {"fan.speed", "fan_percent"},
        {"pstate", "performance_state"},
    };
    TABLE_EACH (pair, titles)
        if (strcasecmp(title, (*pair)[0]) == 0)
            return metric_find(&gpu_scope, span_of((*pair)[1]));
    return NULL;
}

static SmiColumn read_title(const char *cell)
{
    SmiColumn column = {0};
    cell += strspn(cell, "# ");
    text_copy_span(column.title, sizeof column.title, (Span){cell, strcspn(cell, " [")});
    const char *unit = text_after(cell, "[");
    if (unit)
        text_copy_span(column.unit, sizeof column.unit, (Span){unit, strcspn(unit, "]")});
    column.metric = metric_titled(column.title);
    return column;
}

static void split(Cells *cells, char *line, char separator)
{
    cells_split(cells, line, separator);
    if (cells->count && text_equal(cells->items[0], "#")) /* dmon's "# gpu" is one title */
        memmove(cells->items, cells->items + 1, --cells->count * sizeof *cells->items);
}

/* A header is a line with the title of a reading, and without pmon's column of pids. */
static bool is_header(const Cells *cells)
{
    bool has_reading = false;
    for (size_t i = 0; i < cells->count; i++) {
        if (*cells->items[i] >= '0' && *cells->items[i] <= '9')
            return false;
        SmiColumn column = read_title(cells->items[i]);
        if (text_equal(column.title, "pid"))
            return false;
        has_reading |=
            column.metric && column.metric->unit != UNIT_TEXT && column.metric->unit != UNIT_ID;
    }
    return has_reading;
}

static void take_header(SmiLog *log, const Cells *cells, char separator)
{
    log->has_header = true;
    log->separator = separator;
    log->column_count = cells->count;
    log->date_column = log->time_column = -1;
    log->names_gpus = log->is_dmon = false;
    for (size_t i = 0; i < cells->count; i++) {
        const SmiColumn *column = &log->columns[i];
        log->columns[i] = read_title(cells->items[i]);
        if (strcasecmp(column->title, "date") == 0)
            log->date_column = (int)i;
        if (strcasecmp(column->title, "time") == 0 || strcasecmp(column->title, "timestamp") == 0)
            log->time_column = (int)i;
        log->is_dmon |= strcasecmp(column->title, "gpu") == 0;
        log->names_gpus |= column->metric == GPU_METRIC(index) ||
                           column->metric == GPU_METRIC(uuid) ||
                           column->metric == GPU_METRIC(pci_bus_id);
    }
}

static bool has_times(const SmiLog *log)
{
    return log->time_column >= 0 && log->forced_interval == 0;
}

static const char *cell_at(const Cells *cells, int column)
{
    return column >= 0 && (size_t)column < cells->count ? cells->items[column] : "";
}

static bool read_time(const SmiLog *log, const Cells *cells, double *time, Error *error)
{
    static const char *const troubles[] = {
        [TIME_WITHOUT_SECONDS] = "has lost its seconds or its date, as in a spreadsheet",
        [TIME_AMBIGUOUS] = "could have its day and month either way round",
        [TIME_UNREADABLE] = "is no time",
    };
    char text[80];
    text_format(text, sizeof text, "%s%s%s", cell_at(cells, log->date_column),
                log->date_column < 0 ? "" : " ", cell_at(cells, log->time_column));
    TimeReading result = cell_read_time(text, time);
    return result == TIME_READ || result == TIME_OF_DAY ||
           error_set(error, ERROR_FAILURE, "'%s' %s" TIME_CURE, text, troubles[result]);
}

/* Its texts are borrowed from the cells. */
static bool read_gpu(const SmiLog *log, const Cells *cells, Gpu *gpu, Error *error)
{
    for (size_t i = 0; i < log->column_count; i++) {
        const SmiColumn *column = &log->columns[i];
        const char *cell = cell_at(cells, (int)i);
        Value value = value_text(cell);
        if (!column->metric || value_known(metric_get(column->metric, gpu)))
            continue;
        if (column->metric->unit != UNIT_TEXT &&
            !cell_read_number(cell, column->metric->unit, column->unit, &value))
            return error_set(error, ERROR_FAILURE, "'%s' is no reading for the column '%s'", cell,
                             column->title);
        metric_set(column->metric, gpu, value);
    }
    return true;
}

static Value index_by_appearance(SmiLog *log, const Gpu *gpu)
{
    Value name = value_known(gpu->uuid) ? gpu->uuid : gpu->pci_bus_id;
    ARRAY_EACH (seen, log->seen.gpus)
        if (value_same_text(seen->uuid, name))
            return value_number((double)(seen - log->seen.gpus.items));
    if (!value_known(name))
        return value_number(0);
    ARRAY_ADD(log->seen.gpus, (Gpu){.uuid = snapshot_text(&log->seen, span_of(name.text))});
    return value_number((double)log->seen.gpus.count - 1);
}

static void finish_sample(SmiLog *log, Snapshot *snapshot)
{
    Snapshot *done = &log->gathering;
    double step = log->forced_interval > 0 ? log->forced_interval : 1;
    if (has_times(log)) {
        step = done->time - log->last_time;
        if (step < -DAY / 2 && done->time < 2 * DAY) /* midnight, in a log without dates */
            step += DAY;
        if (step < 0) /* the clock was set back */
            step = log->last_step;
    }
    done->interval = log->last_step; /* a log may change its pace when it is restarted */
    log->last_time = done->time;
    log->last_step = log->samples++ ? step : 0;
    done->uptime = log->uptime += log->last_step;
    if (done->time < 2 * DAY) /* there is no date to give */
        done->time = 0;
    done->origin = ORIGIN_RECORDING;
    done->groups = GROUP_CORE | GROUP_HEALTH | GROUP_FAN | GROUP_PSTATE | GROUP_DETAIL;
    done->host.state = value_number(HOST_OK);
    SWAP(*snapshot, *done);
    snapshot_clear(done);
}

static void gather(SmiLog *log, Gpu *gpu, double time)
{
    Snapshot *sample = &log->gathering;
    if (!sample->gpus.count)
        sample->time = time;
    Value *texts[] = {&gpu->uuid, &gpu->name, &gpu->pci_bus_id};
    TABLE_EACH (text, texts)
        if (value_known(**text))
            **text = *(*text)->text ? snapshot_text(sample, span_of((*text)->text)) : (Value){0};
    gpu->state = value_number(GPU_OK);
    gpu->processes_state = value_number(LIST_UNAVAILABLE);
    ARRAY_ADD(sample->gpus, *gpu);
}

/* Rows without a GPU's name are from several GPUs if their times are equal, or keep coming in
 * bursts. */
static bool hides_several_gpus(SmiLog *log, double step)
{
    if (log->names_gpus || !has_times(log))
        return false;
    log->bursts += log->last_step > 0 && log->last_step < 1 && step > BURST_RATIO * log->last_step;
    return fabs(step) < SAME_MOMENT || (log->bursts > 1 && log->bursts * MOST_GPUS > log->samples);
}

static SmiResult take_row(SmiLog *log, const Cells *cells, Snapshot *snapshot, Error *error)
{
    if (cells->count > log->column_count && log->samples)
        return SMI_FOREIGN; /* torn, as when a logger was killed and another appended */
    if (cells->count > log->column_count) {
        error_set(error, ERROR_FAILURE, "it has %zu cells, but the header has %zu%s", cells->count,
                  log->column_count,
                  log->separator == ',' ? "; are its decimals written with commas?" : "");
        return SMI_FAILED;
    }
    Gpu gpu = {0};
    double time = 0;
    if (!read_gpu(log, cells, &gpu, error) ||
        (has_times(log) && !read_time(log, cells, &time, error)))
        return SMI_FAILED;
    if (!value_known(gpu.index))
        gpu.index = index_by_appearance(log, &gpu);

    bool begins_next = snapshot_gpu(&log->gathering, gpu.index);
    if (begins_next && hides_several_gpus(log, time - log->gathering.time)) {
        error_set(error, ERROR_FAILURE,
                  "rows of several GPUs cannot be told apart; log with 'index' among the "
                  "--query-gpu fields");
        return SMI_FAILED;
    }
    if (begins_next)
        finish_sample(log, snapshot);
    gather(log, &gpu, time);
    return begins_next ? SMI_SAMPLE : SMI_NOTHING;
}

static char guess_separator(const char *line)
{
    const char *found = strpbrk(line, ";\t|,");
    if (!found)
        found = *line == '#' ? " " : ",";
    return *found;
}

static bool try_header(SmiLog *log, const char *line)
{
    char *copy = line[strspn(line, " \"")] > '9' || strchr(line, '#') ? strdup(line) : NULL;
    Cells cells = {0};
    if (copy)
        split(&cells, copy, guess_separator(line));
    bool found = copy && is_header(&cells);
    if (found)
        take_header(log, &cells, guess_separator(line));
    free(copy);
    return found;
}

SmiResult smi_log_parse_line(SmiLog *log, char *line, Snapshot *snapshot, Error *error)
{
    if (!line) {
        if (!log->gathering.gpus.count)
            return SMI_NOTHING;
        finish_sample(log, snapshot);
        return SMI_SAMPLE;
    }
    for (char *space; (space = strstr(line, "\xC2\xA0"));) /* as in text copied from a web page */
        *(char *)memmove(space, space + 1, strlen(space)) = ' ';
    if (!line[strspn(line, " \t,;\"")] || try_header(log, line) ||
        (log->is_dmon && line[strspn(line, " \"")] == '#'))
        return SMI_NOTHING; /* blank, a header, or dmon's line of units */
    if (!log->has_header)
        return SMI_FOREIGN;

    Cells cells;
    split(&cells, line, log->separator);
    bool is_prose =
        cells.count == 1 && log->column_count > 1; /* such as an error of nvidia-smi's */
    bool is_short = log->separator == ' ' && cells.count != log->column_count;
    return is_prose || is_short ? SMI_FOREIGN : take_row(log, &cells, snapshot, error);
}

bool smi_log_row_is_whole(const SmiLog *log, const char *line)
{
    Cells cells = {0};
    char *copy = strdup(line);
    if (copy)
        split(&cells, copy, log->separator);
    free(copy);
    return !log->has_header || !cells.count || cells.count == log->column_count;
}

void smi_log_reset(SmiLog *log)
{
    double forced_interval = log->forced_interval;
    snapshot_free(&log->gathering);
    snapshot_free(&log->seen);
    memset(log, 0, sizeof *log);
    log->forced_interval = forced_interval;
}
