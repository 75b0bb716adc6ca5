/* Where there are only one or two GPUs, a card for each: its readings as bars, as far as there is
 * room, and the rest as words. */
#include "view/text/cells.h"
#include "view/text/meter.h"
#include "view/tui/draw.h"

enum {
    MOST_CARDS = 2,
    LEAST_WIDTH = 56,
    LEAST_HEIGHT = 16,
    SIDE_BY_SIDE_FROM = 158,
    GAP = 2,
    NARROWEST_BAR_COLUMN = 37,
    MOST_BAR_COLUMNS = 5,
    LABEL_WIDTH = 7,
    VALUE_WIDTH = 10
};

#define CARD_GROUPS (GROUP_FAN | GROUP_DETAIL | GROUP_GPM)

typedef struct {
    const char *label, *word; /* beside a bar, and without one */
    const Metric *metric;
    const Metric *limit; /* NULL for 100 */
    Style style;
    int width; /* of its value in words, which is fixed so that they stay in place */
} Gauge;

enum {
    MOST_GAUGES = 12
};

typedef struct {
    Gauge gauges[MOST_GAUGES];
    int count;
    int bars, bar_columns; /* the first gauges are bars */
    int width;
} Card;

/* The cards are alike, so a gauge is left out only if no GPU has it. */
static void list_gauges(Card *card, const Snapshot *snapshot)
{
    const Gauge gauges[MOST_GAUGES] = {
        {"Util", "util ", GPU_METRIC(util_percent), NULL, STYLE_GOOD, 4},
        {"Memory", "", GPU_METRIC(memory_used_bytes), GPU_METRIC(memory_total_bytes), STYLE_ACCENT,
         10},
        {"Power", "", GPU_METRIC(power_watts), GPU_METRIC(power_limit_watts), STYLE_SECOND_ACCENT,
         8},
        {"Temp", "", GPU_METRIC(temperature_celsius), NULL, STYLE_BROWN, 4},
        {"Fan", "fan ", GPU_METRIC(fan_percent), NULL, STYLE_TEAL, 3},
        {"Clock", "clock ", GPU_METRIC(sm_clock_mhz), GPU_METRIC(sm_clock_max_mhz), STYLE_OLIVE, 7},
        {"MemClk", "mem ", GPU_METRIC(memory_clock_mhz), GPU_METRIC(memory_clock_max_mhz),
         STYLE_OLIVE, 8},
        {"Bus", "bus ", GPU_METRIC(memory_bus_percent), NULL, STYLE_ACCENT, 3},
        {"Encode", "enc ", GPU_METRIC(encoder_percent), NULL, STYLE_PINK, 2},
        {"Decode", "dec ", GPU_METRIC(decoder_percent), NULL, STYLE_PINK, 2},
        {"SM-act", "SM-act ", GPU_METRIC(sm_activity_percent), NULL, STYLE_GOOD, 3},
        {"Tensor", "tensor ", GPU_METRIC(tensor_activity_percent), NULL, STYLE_GOOD, 3},
    };
    TABLE_EACH (gauge, gauges)
        if (gauge < gauges + 2 || any_gpu_has(snapshot, gauge->metric))
            card->gauges[card->count++] = *gauge;
}

static int words_width(const Gauge *gauge)
{
    return (int)strlen(gauge->word) + gauge->width;
}

/* The position after the last gauge that shares a line with the one at `first`. */
static int line_end(const Card *card, int first)
{
    if (first < card->bars)
        return MIN(first + card->bar_columns, card->bars);
    int end = first + 1;
    for (int width = words_width(&card->gauges[first]);
         end < card->count && (width += GAP + words_width(&card->gauges[end])) <= card->width;)
        end++;
    return end;
}

static int card_lines(const Card *card)
{
    int lines = 1;
    for (int first = 0; first < card->count; first = line_end(card, first))
        lines++;
    return lines;
}

/* As many whole rows of bars as fit, and at least those for utilisation and memory. One reading is
 * not left alone on a line. */
static void fit_bars(Card *card, int most_lines)
{
    card->bar_columns =
        CLAMP((card->width + GAP) / (NARROWEST_BAR_COLUMN + GAP), 1, MOST_BAR_COLUMNS);
    if (card->count == card->bar_columns + 1 && card->count > 4)
        card->bar_columns = (card->count + 1) / 2;
    int least = MIN(MAX(card->bar_columns, 2), card->count);
    card->bars = MAX(card->count / card->bar_columns * card->bar_columns, least);
    while (card->bars > least && (card_lines(card) > most_lines || card->count == card->bars + 1))
        card->bars -= card->bar_columns;
}

static void add_reading(Line *line, const Gauge *gauge, const Gpu *gpu)
{
    const Metric *metric = gauge->metric;
    bool is_slowed = metric == GPU_METRIC(sm_clock_mhz) && gpu_is_slowed_by(gpu, THROTTLE_TROUBLE);
    if (metric == GPU_METRIC(temperature_celsius))
        cell_temperature(line, gpu);
    else
        cell_part_of(line,
                     is_slowed                            ? STYLE_BAD
                     : metric == GPU_METRIC(util_percent) ? STYLE_BOLD
                                                          : STYLE_PLAIN,
                     metric->unit, metric_get(metric, gpu),
                     gauge->limit && metric->unit != UNIT_MHZ ? metric_get(gauge->limit, gpu)
                                                              : (Value){0});
}

/* With a look, all bars have its colour. */
static void add_gauges(Line *line, const Card *card, const Gpu *gpu, const GpuLook *look, int first)
{
    int left = line->width;
    int next = left;
    for (int i = first; i < line_end(card, first); i++) {
        const Gauge *gauge = &card->gauges[i];
        line_pad(line, i == first ? next : MAX(next, line->width + 1));
        if (i >= card->bars) {
            line_add(line, STYLE_FAINT, gauge->word);
            add_reading(line, gauge, gpu);
            next += words_width(gauge) + GAP;
            continue;
        }
        int start = next;
        next = left + (card->width + GAP) * (i - first + 1) / card->bar_columns;
        Value limit = gauge->limit ? metric_get(gauge->limit, gpu) : value_number(100);
        line_add(line, STYLE_FAINT, gauge->label);
        line_pad(line, start + LABEL_WIDTH);
        meter_bar(line, look ? look->style : gauge->style,
                  value_or_nan(value_percent(metric_get(gauge->metric, gpu), limit)) / 100,
                  next - GAP - VALUE_WIDTH - 1 - line->width);
        line_add(line, STYLE_PLAIN, " ");
        add_reading(line, gauge, gpu);
    }
}

static void add_title(Line *line, const Ui *ui, int position, int width)
{
    const Gpu *gpu = &ui->snapshot->gpus.items[position];
    bool is_chosen = ui->gpus.focused && ui->gpus.cursor == position;
    Style style = ui->snapshot->gpus.count > 1 ? ui->gpus.looks.items[position].style : STYLE_BOLD;
    Line facts = {0};
    if (value_known(gpu->performance_state))
        line_printf(&facts, STYLE_FAINT, " P%d ", value_int(gpu->performance_state));
    if (value_known(gpu->pcie_generation) && value_known(gpu->pcie_width))
        line_printf(&facts, STYLE_FAINT, " PCIe gen %d x%d ", value_int(gpu->pcie_generation),
                    value_int(gpu->pcie_width));

    line_add(line, STYLE_FAINT, "─ ");
    line_printf(line, is_chosen ? STYLE_INVERSE : gpu_index_style(gpu, style), "GPU %d",
                value_int(gpu->index));
    line_add(line, STYLE_PLAIN, "  ");
    if (value_known(gpu->host))
        line_printf(line, STYLE_PLAIN, "%s:%d ", gpu->host.text, value_int(gpu_own_index(gpu)));
    line_add_clipped(line, STYLE_BOLD, value_text_or(gpu->name, "?"),
                     width - line->width - facts.width - 2);
    line_add(line, STYLE_PLAIN, " ");
    line_repeat(line, STYLE_FAINT, "─", width - line->width - facts.width - 1);
    line_append(line, &facts);
    line_add(line, STYLE_FAINT, "─");
    line_free(&facts);
}

/* `first` is the gauge that the line begins with, or -1 for the title. */
static void draw_line(Ui *ui, const Card *card, int first_gpu, int across, int first)
{
    Line *line = page_add(&ui->frame.page);
    Line part = {0};
    for (int position = first_gpu; position < first_gpu + across; position++) {
        const Gpu *gpu = &ui->snapshot->gpus.items[position];
        line_clear(&part);
        if (first < 0)
            add_title(&part, ui, position, card->width);
        else if (!gpu_trouble(gpu))
            add_gauges(&part, card, gpu,
                       ui->gpus.looks.count > 1 ? &ui->gpus.looks.items[position] : NULL, first);
        else if (first == 0)
            cell_gpu_trouble(&part, gpu);
        int start = (position - first_gpu) * (card->width + GAP);
        line_pad(line, start);
        line_append_clipped(line, &part, card->width);
        ui_add_hit(ui, start, start + card->width, HIT_GPU, position);
    }
    line_free(&part);
}

bool draw_gpu_cards(Ui *ui, int most_lines)
{
    int count = (int)ui->snapshot->gpus.count;
    if (!count || count != (int)ui->gpus.looks.count || count > MOST_CARDS ||
        ui->snapshot->migs.count || ui->width < LEAST_WIDTH || ui->height < LEAST_HEIGHT)
        return false;
    int across = ui->width >= SIDE_BY_SIDE_FROM ? count : 1;
    int down = count / across;
    Card card = {.width = (ui->width + GAP) / across - GAP};
    list_gauges(&card, ui->snapshot);
    fit_bars(&card, MIN(ui->height / (down == 1 ? 6 : 8), most_lines / down));
    if (card_lines(&card) * down > most_lines)
        return false;

    for (int position = 0; position < count; position += across)
        for (int first = -1; first < card.count; first = first < 0 ? 0 : line_end(&card, first))
            draw_line(ui, &card, position, across, first);
    ui->gpus.groups = CARD_GROUPS;
    ui->gpus.hidden = 0;
    return true;
}
