/* The top of the screen: the host's name and load, with as many figures as fit. */
#include "view/text/cells.h"
#include "view/text/meter.h"
#include "view/tui/draw.h"
#include "view/tui/time_controls.h"

enum {
    BARS_FROM_WIDTH = 72,
    WIDEST_BAR = 16,
    ONE_LINE_FROM_WIDTH = 190
};

typedef enum {
    DRIVER,
    CPU,
    RAM,
    DISK_IO,
    NETWORK,
    LOAD,
    SWAP,
    DISK_SPACE,
    CUDA,
    FIGURE_COUNT
} Figure;

static void add_rates(Line *line, bool apart, Value in, Value out, const char *in_label,
                      const char *out_label)
{
    if (!apart) {
        value_accumulate(&in, out);
        cell_value(line, STYLE_PLAIN, UNIT_BYTE_RATE, in);
        return;
    }
    line_add(line, STYLE_FAINT, in_label);
    cell_value(line, STYLE_PLAIN, UNIT_BYTE_RATE, in);
    line_add(line, STYLE_FAINT, out_label);
    cell_value(line, STYLE_PLAIN, UNIT_BYTE_RATE, out);
}

static void add_bar(Line *line, Style style, Value percent, int width)
{
    meter_bar(line, style, value_or_nan(percent) / 100, width);
    line_add(line, STYLE_PLAIN, width ? " " : "");
}

static void add_figure(Line *line, const Host *host, Figure figure, int bar_width, bool detailed)
{
    static const char *const labels[] = {
        [DRIVER] = "driver ", [CPU] = "CPU ",         [RAM] = "RAM ",
        [DISK_IO] = "disk ",  [NETWORK] = "net ",     [LOAD] = "load ",
        [SWAP] = "swap ",     [DISK_SPACE] = "root ", [CUDA] = "CUDA ",
    };
    line_add(line, STYLE_FAINT, labels[figure]);
    switch (figure) {
    case DRIVER:
    case CUDA:
        cell_value(line, STYLE_PLAIN, UNIT_TEXT,
                   figure == DRIVER ? host->driver_version : host->cuda_version);
        break;
    case CPU:
        add_bar(line, STYLE_TEAL, host->cpu_percent, bar_width);
        cell_value(line, STYLE_PLAIN, UNIT_PERCENT, host->cpu_percent);
        break;
    case RAM:
        add_bar(line, STYLE_VIOLET,
                value_percent(host->memory_used_bytes, host->memory_total_bytes), bar_width);
        cell_part_of(line, STYLE_PLAIN, UNIT_BYTES, host->memory_used_bytes,
                     host->memory_total_bytes);
        break;
    case DISK_IO:
        add_rates(line, detailed, host->disk_read_bytes_per_second,
                  host->disk_write_bytes_per_second, "r ", " w ");
        break;
    case NETWORK:
        add_rates(line, detailed, host->network_rx_bytes_per_second,
                  host->network_tx_bytes_per_second, "in ", " out ");
        break;
    case LOAD:
        cell_value(line, STYLE_PLAIN, UNIT_NUMBER, host->load_1m);
        break;
    case SWAP:
        cell_part_of(line, STYLE_PLAIN, UNIT_BYTES, host->swap_used_bytes, host->swap_total_bytes);
        break;
    default:
        cell_part_of(line, STYLE_PLAIN, UNIT_BYTES, host->disk_used_bytes, host->disk_total_bytes);
    }
}

/* Adds the figures in turn, up to the first that does not fit. */
static void add_figures(Ui *ui, Line *line, const Figure *figures, size_t count, bool detailed)
{
    Line figure = {0};
    for (size_t i = 0; i < count; i++) {
        if (figures[i] == CUDA && snapshot_main_vendor(ui->snapshot) != VENDOR_NVIDIA)
            continue;
        line_clear(&figure);
        line_add(&figure, STYLE_FAINT, line->width ? "  " : "");
        add_figure(&figure, &ui->snapshot->host, figures[i],
                   detailed ? CLAMP((ui->width - BARS_FROM_WIDTH) / 4, 0, WIDEST_BAR) : 0,
                   detailed);
        if (line->width + figure.width > ui->width)
            break;
        line_append(line, &figure);
    }
    line_free(&figure);
}

void draw_host(Ui *ui, int lines)
{
    static const Figure alone[] = {CPU,    RAM,  DISK_IO,    NETWORK, LOAD,
                                   DRIVER, SWAP, DISK_SPACE, CUDA};
    static const Figure upper[] = {CPU, RAM, LOAD, SWAP};
    static const Figure lower[] = {DRIVER, CUDA, DISK_IO, NETWORK, DISK_SPACE};

    Line *line = page_add(&ui->frame.page);
    if (ui->cluster.open == ALL_HOSTS)
        draw_cluster_title(ui, line);
    else
        cell_host_title(line, ui->snapshot);
    ui_add_hit(ui, 0, ui->width, HIT_KEY, 'H');
    controls_describe(ui, line);
    if (ui->paused) {
        line_add(line, STYLE_PLAIN, " ");
        line_add(line, STYLE_INVERSE, " PAUSED ");
    }
    if (ui->cluster.open == ALL_HOSTS)
        return;
    if (lines == 1) {
        add_figures(ui, line, alone, COUNT_OF(alone), false);
        return;
    }
    add_figures(ui, line, upper, COUNT_OF(upper), true);
    add_figures(ui, ui->width < ONE_LINE_FROM_WIDTH ? page_add(&ui->frame.page) : line, lower,
                COUNT_OF(lower), true);
}
