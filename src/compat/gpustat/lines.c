#include "compat/gpustat/entries.h"
#include "compat/gpustat/gpustat.h"
#include "model/commands/arguments.h"
#include "view/text/verbatim.h"

#define PLAIN "\033[0;10m" /* the reset that watch(1) understands */
#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define BLUE "\033[34m"
#define MAGENTA "\033[35m"
#define CYAN "\033[36m"
#define GREY BOLD "\033[30m"
#define WHITE BOLD "\033[37m"
#define DARK_BLUE "\033[38;5;24m"

enum {
    HEADER_NAME_WIDTH = 16 /* where names are left out */
};

typedef struct {
    Buffer *out;
    const GpustatLook *look;
    const Gpu *gpu;
    int name_width;
} Pen;

static void dip(const Pen *pen, const char *color)
{
    if (pen->look->color)
        buffer_add_text(pen->out, color);
}

static void add_colored(const Pen *pen, const char *color, const char *text)
{
    dip(pen, color);
    buffer_add_text(pen->out, text);
    dip(pen, PLAIN);
}

static bool answers(const Gpu *gpu)
{
    return value_int(gpu->state) == GPU_OK;
}

static void add_reading(const Pen *pen, const char *color, const Metric *metric, int width,
                        const char *unit)
{
    Value value = gpustat_whole(metric, pen->gpu);
    Formatted number = format_fixed(value_or_nan(value), 0);
    dip(pen, color);
    buffer_printf(pen->out, "%*s%s", width,
                  !answers(pen->gpu)   ? "?"
                  : value_known(value) ? number.text
                                       : "??",
                  unit);
    dip(pen, PLAIN);
}

/* A reading is bold from its threshold on, and grey while it is unknown. */
static void add_gauge(const Pen *pen, const char *color, const Metric *metric, double threshold,
                      const char *unit)
{
    double number = value_or_nan(metric_get(metric, pen->gpu));
    if (number >= threshold)
        dip(pen, BOLD);
    add_reading(pen, isnan(number) ? GREY : color, metric, 3, unit);
}

static void add_name(const Pen *pen)
{
    const char *name = gpustat_name(pen->gpu);
    int excess = count_characters(name) - pen->name_width;
    dip(pen, answers(pen->gpu) ? BLUE : RED);
    if (excess > 0)
        buffer_printf(pen->out, "…%s", skip_characters(name, excess + 1));
    else
        add_padded(pen->out, name, pen->name_width);
    dip(pen, PLAIN);
    buffer_add_text(pen->out, " |");
}

static void add_codecs(const Pen *pen)
{
    const GpustatLook *look = pen->look;
    buffer_add_text(pen->out, " (");
    if (look->encoder) {
        add_colored(pen, BOLD, "E: ");
        add_gauge(pen, GREEN, GPU_METRIC(encoder_percent), 50, " %");
    }
    buffer_add_text(pen->out, look->encoder && look->decoder ? "  " : "");
    if (look->decoder) {
        add_colored(pen, BOLD, "D: ");
        add_gauge(pen, GREEN, GPU_METRIC(decoder_percent), 50, " %");
    }
    buffer_add_char(pen->out, ')');
}

static void add_power(const Pen *pen)
{
    Value limit = gpustat_whole(GPU_METRIC(power_limit_watts), pen->gpu);
    double share =
        value_or_nan(value_percent(gpustat_whole(GPU_METRIC(power_watts), pen->gpu), limit));
    bool has_no_limit = answers(pen->gpu) && !value_known(limit);
    const char *color = share < 40 ? MAGENTA : share >= 40 || has_no_limit ? BOLD MAGENTA : GREY;

    buffer_add_text(pen->out, ",  ");
    add_reading(pen, color, GPU_METRIC(power_watts), 3, "");
    if (pen->look->power_limit) {
        buffer_add_text(pen->out, " / ");
        add_reading(pen, MAGENTA, GPU_METRIC(power_limit_watts), 3, "");
    }
    buffer_add_char(pen->out, ' ');
    add_colored(pen, pen->look->power_limit ? MAGENTA : color, "W");
}

static void add_readings(const Pen *pen)
{
    const GpustatLook *look = pen->look;
    add_gauge(pen, RED, GPU_METRIC(temperature_celsius), 50, "°C");
    buffer_add_text(pen->out, ", ");
    if (look->fan) {
        add_gauge(pen, CYAN, GPU_METRIC(fan_percent), 30, " %");
        buffer_add_text(pen->out, ", ");
    }
    add_gauge(pen, GREEN, GPU_METRIC(util_percent), 30, " %");
    if (look->encoder || look->decoder)
        add_codecs(pen);
    if (look->power)
        add_power(pen);

    buffer_add_text(pen->out, " | ");
    add_reading(pen, answers(pen->gpu) ? CYAN BOLD YELLOW : CYAN GREY,
                GPU_METRIC(memory_used_bytes), 5, "");
    buffer_add_text(pen->out, " / ");
    add_reading(pen, answers(pen->gpu) ? YELLOW : GREY, GPU_METRIC(memory_total_bytes), 5, "");
    buffer_add_text(pen->out, " MB");
}

static void add_process(const Pen *pen, const Process *process)
{
    const GpustatLook *look = pen->look;
    buffer_add_char(pen->out, ' ');
    if (look->user || !look->command)
        add_colored(pen, GREY, value_text_or(process->user, "?"));
    if (look->command) {
        Buffer storage = {0};
        buffer_add_text(pen->out, look->user ? ":" : "");
        add_colored(pen, CYAN, gpustat_program(&storage, process));
        buffer_free(&storage);
    }
    if (look->pid)
        buffer_printf(pen->out, "/%d", value_int(process->pid));

    Value mib = gpustat_process_mib(process);
    buffer_add_char(pen->out, '(');
    dip(pen, YELLOW);
    buffer_add_text(pen->out, value_known(mib) ? format_fixed(mib.number, 0).text : "?");
    add_colored(pen, "", "M");
    buffer_add_char(pen->out, ')');
}

/* In the smallest unit that needs no more than four digits. */
static Formatted format_resident(Value bytes)
{
    static const char *const units[] = {"B", "KB", "MB", "GB", "TB", "PB"};
    Formatted result = {"     ?"};
    if (!value_known(bytes))
        return result;
    size_t unit = 0;
    unsigned long long amount = (unsigned long long)bytes.number;
    for (; amount > 9999 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    text_format(result.text, sizeof result.text, "%*llu%s", 6 - (int)strlen(units[unit]), amount,
                units[unit]);
    return result;
}

static void add_command_line(const Pen *pen, const Process *process)
{
    Buffer word = {0};
    const char *cursor = gpustat_arguments(process);
    arguments_next(&cursor, &word);
    const char *path = buffer_text(&word);
    const char *program = span_basename(span_of(path)).start;
    dip(pen, DARK_BLUE DARK_BLUE);
    buffer_add(pen->out, path, (size_t)(program - path));
    dip(pen, CYAN);
    buffer_add_text(pen->out, program);
    dip(pen, DARK_BLUE);
    while (arguments_next(&cursor, &word))
        buffer_printf(pen->out, " %s", buffer_text(&word));
    dip(pen, PLAIN);
    buffer_free(&word);
}

static void add_branch(const Pen *pen, const Process *process, bool is_last)
{
    buffer_add_text(pen->out, pen->look->line_end);
    dip(pen, PLAIN);
    buffer_printf(pen->out, " %s─ %6d ", is_last ? "└" : "├", value_int(process->pid));

    Value cpu = process_cpu_or_average(process);
    dip(pen, PLAIN);
    buffer_add_char(pen->out, '(');
    dip(pen, GREEN);
    buffer_printf(pen->out, "%4s%%", value_known(cpu) ? format_fixed(cpu.number, 0).text : "?");
    dip(pen, PLAIN);
    buffer_add_text(pen->out, ", ");
    add_colored(pen, YELLOW, format_resident(process->rss_bytes).text);
    add_colored(pen, "", ")");
    buffer_add_text(pen->out, ": ");
    add_command_line(pen, process);
}

static void add_processes(const Pen *pen, const Snapshot *snapshot)
{
    buffer_add_text(pen->out, " |");
    if (gpu_hides_processes(snapshot, pen->gpu)) {
        buffer_add_text(pen->out, " (Not Supported)");
        return;
    }
    const Process *last = NULL;
    ARRAY_EACH (process, snapshot->processes) {
        if (gpustat_lists(pen->gpu, process)) {
            add_process(pen, process);
            last = process;
        }
    }
    ARRAY_EACH (process, snapshot->processes)
        if (pen->look->full_command && gpustat_lists(pen->gpu, process))
            add_branch(pen, process, process == last);
}

static void add_header(const Pen *pen, const Snapshot *snapshot)
{
    int width = (pen->name_width ? pen->name_width : HEADER_NAME_WIDTH) + (int)strlen("[0]");
    dip(pen, WHITE);
    add_padded(pen->out, value_text_or(snapshot->host.name, ""), width);
    dip(pen, PLAIN);
    buffer_printf(pen->out, "  %s  ", format_local_time(TIME_AS_CTIME, snapshot->time).text);
    add_colored(pen, GREY, value_text_or(snapshot->host.driver_version, "None"));
    buffer_add_text(pen->out, pen->look->line_end);
}

MetricGroups gpustat_groups(const GpustatLook *look)
{
    return GROUP_HEALTH | (look->fan ? GROUP_FAN : 0) |
           (look->encoder || look->decoder ? GROUP_DETAIL : 0) |
           (look->command || look->full_command ? GROUP_ARGUMENTS : 0);
}

void gpustat_write_lines(Buffer *out, const Snapshot *snapshot, const GpustatLook *look)
{
    Pen pen = {out, look, .name_width = MAX(look->name_width, 0)};
    ARRAY_EACH (gpu, snapshot->gpus)
        if (look->name_width == GPUSTAT_WIDEST_NAME)
            pen.name_width = MAX(pen.name_width, count_characters(gpustat_name(gpu)));
    if (look->header)
        add_header(&pen, snapshot);

    ARRAY_EACH (gpu, snapshot->gpus) {
        pen.gpu = gpu;
        dip(&pen, CYAN);
        buffer_printf(out, "[%d]", value_int(gpu->index));
        dip(&pen, PLAIN);
        buffer_add_char(out, ' ');
        if (pen.name_width)
            add_name(&pen);
        add_readings(&pen);
        if (look->processes)
            add_processes(&pen, snapshot);
        buffer_add_text(out, look->line_end);
    }
}
