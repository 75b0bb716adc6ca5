#include "base/format.h"
#include "base/utf8.h"
#include "compat/gpustat/entries.h"
#include "compat/gpustat/gpustat.h"
#include "model/commands/arguments.h"
#include "view/text/verbatim.h"

/* The layout is that of Python's json module: indented by four, and in ASCII alone. */
typedef struct {
    Buffer *out;
    int depth;
    bool is_empty; /* the innermost object or list */
} Writer;

/* `key` is NULL within a list. */
static void begin_item(Writer *writer, const char *key)
{
    if (writer->depth)
        buffer_printf(writer->out, "%s\n%*s", writer->is_empty ? "" : ",", 4 * writer->depth, "");
    if (key)
        buffer_printf(writer->out, "\"%s\": ", key);
    writer->is_empty = false;
}

static void open_nested(Writer *writer, const char *key, char bracket)
{
    begin_item(writer, key);
    buffer_add_char(writer->out, bracket);
    writer->depth++;
    writer->is_empty = true;
}

static void close_nested(Writer *writer, char bracket)
{
    writer->depth--;
    if (!writer->is_empty)
        buffer_printf(writer->out, "\n%*s", 4 * writer->depth, "");
    buffer_add_char(writer->out, bracket);
    writer->is_empty = false;
}

static void put_number(Writer *writer, const char *key, Value value, int decimals)
{
    begin_item(writer, key);
    buffer_add_text(writer->out,
                    value_known(value) ? format_fixed(value.number, decimals).text : "null");
}

static void put_text(Writer *writer, const char *key, const char *text)
{
    Buffer *out = writer->out;
    begin_item(writer, key);
    buffer_add_text(out, text ? "\"" : "null");
    if (!text)
        return;
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t character = utf8_read(&text, end);
        if (character >= 0x10000) /* a surrogate pair */
            buffer_printf(out, "\\u%04x\\u%04x", 0xD7C0 + (character >> 10),
                          0xDC00 + (character & 0x3FF));
        else if (character >= 0x80 || character < ' ')
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_printf(out, character == '"' || character == '\\' ? "\\%c" : "%c",
                          (char)character);
    }
    buffer_add_char(out, '"');
}

static void write_process(Writer *writer, const Process *process)
{
    Buffer word = {0};
    open_nested(writer, NULL, '{');
    put_text(writer, "username", value_text_or(process->user, "?"));
    put_text(writer, "command", gpustat_program(&word, process));
    open_nested(writer, "full_command", '[');
    for (const char *cursor = gpustat_arguments(process); arguments_next(&cursor, &word);)
        put_text(writer, NULL, buffer_text(&word));
    close_nested(writer, ']');
    buffer_free(&word);

    put_number(writer, "gpu_memory_usage", gpustat_process_mib(process), 0);
    put_number(writer, "cpu_percent", process_cpu_or_average(process), 1);
    put_number(writer, "cpu_memory_usage", process->rss_bytes, 0);
    put_number(writer, "pid", process->pid, 0);
    close_nested(writer, '}');
}

static void write_gpu(Writer *writer, const Snapshot *snapshot, const Gpu *gpu)
{
    const struct {
        const char *key;
        const Metric *metric;
    } readings[] = {
        {"temperature.gpu", GPU_METRIC(temperature_celsius)},
        {"fan.speed", GPU_METRIC(fan_percent)},
        {"utilization.gpu", GPU_METRIC(util_percent)},
        {"utilization.enc", GPU_METRIC(encoder_percent)},
        {"utilization.dec", GPU_METRIC(decoder_percent)},
        {"power.draw", GPU_METRIC(power_watts)},
        {"enforced.power.limit", GPU_METRIC(power_limit_watts)},
        {"memory.used", GPU_METRIC(memory_used_bytes)},
        {"memory.total", GPU_METRIC(memory_total_bytes)},
    };
    bool answers = value_int(gpu->state) == GPU_OK;
    open_nested(writer, NULL, '{');
    put_number(writer, "index", gpu->index, 0);
    if (answers)
        put_text(writer, "uuid", value_text_or(gpu->uuid, NULL));
    put_text(writer, "name", gpustat_name(gpu));
    TABLE_EACH (reading, readings)
        if (answers)
            put_number(writer, reading->key, gpustat_whole(reading->metric, gpu), 0);

    if (gpu_hides_processes(snapshot, gpu)) {
        put_text(writer, "processes", NULL);
    } else {
        open_nested(writer, "processes", '[');
        ARRAY_EACH (process, snapshot->processes)
            if (gpustat_lists(gpu, process))
                write_process(writer, process);
        close_nested(writer, ']');
    }
    close_nested(writer, '}');
}

void gpustat_write_json(Buffer *out, const Snapshot *snapshot)
{
    char time[2 * sizeof(Formatted)];
    text_format(time, sizeof time, "%s.%s",
                format_local_time("%Y-%m-%dT%H:%M:%S", snapshot->time).text,
                format_subseconds(snapshot->time, 6).text);

    Writer writer = {out};
    open_nested(&writer, NULL, '{');
    put_text(&writer, "hostname", value_text_or(snapshot->host.name, NULL));
    put_text(&writer, "driver_version", value_text_or(snapshot->host.driver_version, NULL));
    put_text(&writer, "query_time", time);
    open_nested(&writer, "gpus", '[');
    ARRAY_EACH (gpu, snapshot->gpus)
        write_gpu(&writer, snapshot, gpu);
    close_nested(&writer, ']');
    close_nested(&writer, '}');
    buffer_add_char(out, '\n');
}
