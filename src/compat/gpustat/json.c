#include "codec/json.h"
#include "base/utf8.h"
#include "compat/gpustat/entries.h"
#include "compat/gpustat/gpustat.h"
#include "model/commands/arguments.h"
#include "view/text/verbatim.h"

enum {
    INDENT = 4
};

static void write_process(Buffer *out, const Process *process)
{
    Buffer word = {0};
    json_open(out, '{');
    json_pair(out, "username", value_text_or(process->user, "?"));
    json_pair(out, "command", gpustat_program(&word, process));
    json_key(out, "full_command");
    json_open(out, '[');
    for (const char *cursor = gpustat_arguments(process); arguments_next(&cursor, &word);)
        json_text(out, buffer_text(&word));
    json_close(out, ']');
    buffer_free(&word);

    json_field(out, "gpu_memory_usage", UNIT_COUNT, gpustat_process_mib(process));
    Value cpu = process_cpu_or_average(process);
    json_key(out, "cpu_percent");
    buffer_add_text(out, value_known(cpu) ? format_fixed(cpu.number, 1).text : "null");
    json_field(out, "cpu_memory_usage", UNIT_BYTES, process->rss_bytes);
    json_field(out, "pid", UNIT_ID, process->pid);
    json_close(out, '}');
}

static void write_gpu(Buffer *out, const Snapshot *snapshot, const Gpu *gpu)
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
    json_open(out, '{');
    json_field(out, "index", UNIT_ID, gpu->index);
    if (answers)
        json_field(out, "uuid", UNIT_TEXT, gpu->uuid);
    json_pair(out, "name", gpustat_name(gpu));
    TABLE_EACH (reading, readings)
        if (answers)
            json_field(out, reading->key, UNIT_COUNT, gpustat_whole(reading->metric, gpu));

    json_key(out, "processes");
    if (gpu_hides_processes(snapshot, gpu)) {
        json_text(out, NULL);
    } else {
        json_open(out, '[');
        ARRAY_EACH (process, snapshot->processes)
            if (gpustat_lists(gpu, process))
                write_process(out, process);
        json_close(out, ']');
    }
    json_close(out, '}');
}

/* Copies a string from its opening quote, in ASCII alone, and returns what follows it. */
static const char *copy_string(Buffer *out, const char *cursor, const char *end)
{
    buffer_add_char(out, *cursor++);
    while (*cursor != '"') {
        if (*cursor == '\\')
            buffer_add_char(out, *cursor++);
        uint32_t character = utf8_read(&cursor, end);
        if (character < 0x80)
            buffer_add_char(out, (char)character);
        else if (character < 0x10000)
            buffer_printf(out, "\\u%04x", character);
        else /* a surrogate pair */
            buffer_printf(out, "\\u%04x\\u%04x", 0xD7C0 + (character >> 10),
                          0xDC00 + (character & 0x3FF));
    }
    buffer_add_char(out, *cursor);
    return cursor + 1;
}

/* Lays out JSON that has no blanks of its own as Python's json module does. */
static void add_indented(Buffer *out, const char *cursor, const char *end)
{
    int depth = 0;
    while (cursor < end) {
        if (*cursor == '"') {
            cursor = copy_string(out, cursor, end);
            continue;
        }
        char byte = *cursor++;
        if ((byte == '}' || byte == ']') && cursor[-2] != '[')
            buffer_printf(out, "\n%*s", --depth * INDENT, "");
        buffer_add_char(out, byte);
        bool opens = byte == '{' || (byte == '[' && *cursor != ']');
        depth += opens;
        if (opens || byte == ',')
            buffer_printf(out, "\n%*s", depth * INDENT, "");
        else if (byte == ':')
            buffer_add_char(out, ' ');
    }
    buffer_add_char(out, '\n');
}

void gpustat_write_json(Buffer *out, const Snapshot *snapshot)
{
    char time[2 * sizeof(Formatted)];
    text_format(time, sizeof time, "%s.%s",
                format_local_time("%Y-%m-%dT%H:%M:%S", snapshot->time).text,
                format_subseconds(snapshot->time, 6).text);

    Buffer dense = {0};
    json_open(&dense, '{');
    json_field(&dense, "hostname", UNIT_TEXT, snapshot->host.name);
    json_field(&dense, "driver_version", UNIT_TEXT, snapshot->host.driver_version);
    json_pair(&dense, "query_time", time);
    json_key(&dense, "gpus");
    json_open(&dense, '[');
    ARRAY_EACH (gpu, snapshot->gpus)
        write_gpu(&dense, snapshot, gpu);
    json_close(&dense, ']');
    json_close(&dense, '}');

    out->failed |= dense.failed;
    if (!dense.failed)
        add_indented(out, dense.data, dense.data + dense.length);
    buffer_free(&dense);
}
