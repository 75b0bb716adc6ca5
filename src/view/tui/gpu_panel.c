/* A line per GPU, with the parts that fit; MIG instances, panes and scrolling as the count grows.
 */
#include "model/commands/command.h"
#include "view/text/cells.h"
#include "view/text/meter.h"
#include "view/tui/draw.h"
#include "view/tui/time_axis.h"

/* From left to right. */
typedef enum {
    INDEX,
    NAME,
    UTIL_BAR,
    UTIL,
    HISTORY,
    MEMORY_BAR,
    MEMORY,
    TEMPERATURE,
    POWER,
    FAN,
    CLOCK,
    PSTATE,
    BUS,
    SM_ACTIVITY,
    TENSOR,
    USED_BY,
    PART_COUNT,
} Part;

enum {
    NARROWEST_PANE = 38,
    PANE_GAP = 2,
    WHOLE_NAMES_FROM = 96,
    SHORT_NAME = 11,
    MOST_IN_WIDE_PANE = 8, /* GPUs, where another such pane fits beside it */
    WIDE_PANE = 58
};

static const struct {
    Part part;
    const char *title;
    int width, widest;
    int from_width; /* of the pane */
} parts[] = {
    /* in the order in which they get room */
    {INDEX, "GPU", 3, 3, 0},       {UTIL, "UTIL", 4, 4, 0},
    {MEMORY, "MEMORY", 10, 10, 0}, {TEMPERATURE, "TEMP", 4, 4, 0},
    {UTIL_BAR, "", 4, 44, 0},      {POWER, "POWER", 8, 9, 0},
    {NAME, "NAME", 9, 24, 0},      {MEMORY_BAR, "", 6, 44, 0},
    {HISTORY, "", 12, 60, 0},      {CLOCK, "CLOCK", 7, 7, 90},
    {FAN, "FAN", 4, 4, 90},        {SM_ACTIVITY, "SM-ACT", 6, 6, 96},
    {TENSOR, "TENSOR", 6, 6, 124}, {BUS, "BUS", 4, 4, 132},
    {PSTATE, "PERF", 4, 4, 140},   {USED_BY, " USED BY", 16, 28, 110},
};

typedef struct {
    int widths[PART_COUNT]; /* 0 for a part that is left out */
    const char *titles[PART_COUNT];
} Layout;

static const Metric *metric_of(Part part)
{
    const Metric *metrics[PART_COUNT] = {
        [FAN] = GPU_METRIC(fan_percent),
        [CLOCK] = GPU_METRIC(sm_clock_mhz),
        [PSTATE] = GPU_METRIC(performance_state),
        [BUS] = GPU_METRIC(memory_bus_percent),
        [SM_ACTIVITY] = GPU_METRIC(sm_activity_percent),
        [TENSOR] = GPU_METRIC(tensor_activity_percent),
    };
    return metrics[part];
}

static int longest_name(const Snapshot *snapshot)
{
    int longest = snapshot->migs.count ? (int)strlen(" MIG 1g.10gb") : 0;
    ARRAY_EACH (gpu, snapshot->gpus)
        longest = MAX(longest, text_width(gpu_short_name(gpu)));
    return longest;
}

static Layout plan(Ui *ui, int width, bool with_history)
{
    Layout layout = {0};
    int spare = width + 1;
    ui->gpus.groups = ui->snapshot->migs.count ? GROUP_GPM : 0;
    TABLE_EACH (row, parts) {
        const Metric *metric = metric_of(row->part);
        if (width < row->from_width || spare <= row->width ||
            (row->part == HISTORY && !with_history))
            continue;
        ui->gpus.groups |= metric ? metric->group : 0;
        if (metric && !any_gpu_has(ui->snapshot, metric))
            continue;
        layout.widths[row->part] = row->width;
        layout.titles[row->part] = row->title;
        spare -= row->width + 1;
    }

    /* Spare columns are dealt out one at a time, to the parts that can grow. */
    int name_width = MIN(longest_name(ui->snapshot), width < WHOLE_NAMES_FROM ? SHORT_NAME : width);
    for (int before = -1; spare != before;) {
        before = spare;
        TABLE_EACH (row, parts) {
            int *grown = &layout.widths[row->part];
            if (spare > 0 && *grown &&
                *grown < MIN(row->widest, row->part == NAME ? name_width : row->widest)) {
                ++*grown;
                spare--;
            }
        }
    }
    return layout;
}

static bool is_left_aligned(Part part)
{
    return part == NAME || part == UTIL_BAR || part == HISTORY || part == MEMORY_BAR ||
           part == USED_BY;
}

static void place(Line *line, const Line *cell, const Layout *layout, Part part)
{
    int width = layout->widths[part];
    int start = line->width + (part != INDEX);
    line_pad(line, start + (is_left_aligned(part) ? 0 : MAX(width - cell->width, 0)));
    line_append_clipped(line, cell, width);
    line_pad(line, start + width);
}

/* "H100 80GB" reads better than "H100 80GB HB…". */
static void add_name(Line *cell, const char *name, int width)
{
    const char *blank =
        text_width(name) > width ? memrchr(name, ' ', MIN(strlen(name), (size_t)width + 1)) : NULL;
    if (blank && blank - name >= width / 2)
        line_printf(cell, STYLE_PLAIN, "%.*s", (int)(blank - name), name);
    else
        line_add(cell, STYLE_PLAIN, name);
}

static void add_user(Line *cell, const GpuLook *look)
{
    const Process *process = look->user;
    if (!process)
        return;
    Span program = process_program(process);
    line_printf(cell, STYLE_PLAIN, " %s ", value_text_or(process->user, "?"));
    line_printf(cell, STYLE_FAINT, "%.*s", (int)program.length, program.start);
}

/* A split GPU has no utilisation, so its instances' memory takes that place: a glyph for each. */
static void add_instances(Line *cell, const Snapshot *snapshot, const Gpu *gpu, int width)
{
    Line glyphs = {0};
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_number(mig->gpu, gpu->index))
            line_add(&glyphs, STYLE_ACCENT,
                     meter_level(value_or_nan(value_percent(mig->memory_used_bytes,
                                                            mig->memory_total_bytes)) /
                                 100));
    if (glyphs.width <= width)
        line_append(cell, &glyphs);
    else
        line_printf(cell, STYLE_FAINT, "×%d", glyphs.width);
    line_free(&glyphs);
}

static void fill_part(Line *cell, const Ui *ui, const Gpu *gpu, const GpuLook *look, Part part,
                      int width)
{
    bool split = value_true(gpu->mig_enabled);
    if (part == INDEX) {
        cell_gpu_index(cell, gpu);
    } else if (part == NAME && value_known(gpu->host)) {
        line_printf(cell, STYLE_PLAIN, "%s:%d", gpu->host.text, value_int(gpu_own_index(gpu)));
    } else if (part == NAME) {
        add_name(cell, gpu_short_name(gpu), width);
    } else if (part == UTIL_BAR && split) {
        add_instances(cell, ui->snapshot, gpu, width);
    } else if (part == UTIL_BAR) {
        meter_bar(cell, look->style, value_or_nan(gpu->util_percent) / 100, width);
    } else if (part == UTIL && split && gpu_vendor(gpu) == VENDOR_NVIDIA) {
        line_add(cell, STYLE_FAINT, "MIG");
    } else if (part == UTIL) {
        cell_value(cell, STYLE_BOLD, UNIT_PERCENT, gpu->util_percent);
    } else if (part == HISTORY) {
        add_sparkline(cell, ui, &ui->past->history, (GpuList){(Gpu *)gpu, 1}, look->style, width);
    } else if (part == USED_BY) {
        add_user(cell, look);
    } else if (part == MEMORY_BAR) {
        meter_bar(cell, STYLE_ACCENT,
                  value_or_nan(value_percent(gpu->memory_used_bytes, gpu->memory_total_bytes)) /
                      100,
                  width);
    } else if (part == MEMORY) {
        cell_part_of(cell, STYLE_PLAIN, UNIT_BYTES, gpu->memory_used_bytes,
                     gpu->memory_total_bytes);
    } else if (part == TEMPERATURE) {
        cell_temperature(cell, gpu);
    } else if (part == POWER) {
        cell_part_of(cell, STYLE_PLAIN, UNIT_WATTS, gpu->power_watts, gpu->power_limit_watts);
    } else {
        const Metric *metric = metric_of(part);
        bool slowed = part == CLOCK && gpu_is_slowed_by(gpu, THROTTLE_TROUBLE);
        line_add(cell, STYLE_PLAIN,
                 part == PSTATE && value_known(gpu->performance_state) ? "P" : "");
        cell_value(cell, slowed ? STYLE_BAD : STYLE_PLAIN, metric->unit, metric_get(metric, gpu));
    }
}

static void add_gpu(Line *line, Line *cell, const Ui *ui, const Layout *layout, const Gpu *gpu)
{
    for (Part part = 0; part < PART_COUNT; part++) {
        if (part > NAME && gpu_trouble(gpu)) {
            line_add(line, STYLE_PLAIN, " ");
            cell_gpu_trouble(line, gpu);
            return;
        }
        if (!layout->widths[part])
            continue;
        line_clear(cell);
        fill_part(cell, ui, gpu, &ui->gpus.looks.items[gpu - ui->snapshot->gpus.items], part,
                  layout->widths[part]);
        place(line, cell, layout, part);
    }
}

/* An instance is drawn as a GPU of its own, whose utilisation is its SM activity. */
static void add_instance(Line *line, Line *cell, const Ui *ui, const Layout *layout,
                         const MigInstance *mig)
{
    const Gpu like = {
        .util_percent = mig->sm_activity_percent,
        .memory_used_bytes = mig->memory_used_bytes,
        .memory_total_bytes = mig->memory_total_bytes,
    };
    for (Part part = 0; part <= MEMORY; part++) {
        line_clear(cell);
        if (part == INDEX)
            line_printf(cell, STYLE_FAINT, ":%d", value_int(mig->index));
        else if (part == NAME)
            cell_partition_title(cell, STYLE_FAINT, 1, snapshot_gpu(ui->snapshot, mig->gpu), mig);
        else if (part != HISTORY)
            fill_part(cell, ui, &like, &(GpuLook){.style = STYLE_GOOD}, part, layout->widths[part]);
        if (layout->widths[part])
            place(line, cell, layout, part);
    }
}

static void add_header(Line *line, Line *cell, const Ui *ui, const Layout *layout)
{
    for (Part part = 0; part < PART_COUNT; part++) {
        if (!layout->widths[part])
            continue;
        line_clear(cell);
        line_add(cell, STYLE_BOLD, layout->titles[part]);
        if (part == HISTORY)
            line_printf(cell, STYLE_BOLD, "LAST %s",
                        time_axis_format_span(time_window_span(&ui->window)).text);
        place(line, cell, layout, part);
    }
}

typedef struct {
    Layout layout;
    int count, width, rows, shown_rows;
    bool has_header, lists_instances;
    Line pane, cell; /* scratch */
} Panes;

/* `row` is -1 for the header. GPUs run down each pane in turn. */
static void draw_row(Ui *ui, Panes *panes, int row)
{
    Line *line = page_add(&ui->frame.page);
    for (int pane = 0; pane < panes->count; pane++) {
        int position = pane * panes->rows + row;
        if (position >= (int)ui->snapshot->gpus.count)
            break;
        int start = pane * (panes->width + PANE_GAP);
        line_clear(&panes->pane);
        if (row < 0) {
            add_header(&panes->pane, &panes->cell, ui, &panes->layout);
        } else {
            add_gpu(&panes->pane, &panes->cell, ui, &panes->layout,
                    &ui->snapshot->gpus.items[position]);
            ui_add_hit(ui, start, start + panes->width, HIT_GPU, position);
        }

        line_pad(line, start);
        int skipped = 0;
        if (row >= 0 && ui->gpus.focused && position == ui->gpus.cursor) {
            line_printf(line, STYLE_INVERSE, "%3d",
                        value_int(ui->snapshot->gpus.items[position].index));
            line->highlighted = panes->count == 1;
            skipped = line->width - start;
        }
        line_append_part(line, &panes->pane, skipped, panes->width - skipped);
    }
}

static Panes divide(const Ui *ui, int most_lines)
{
    int count = (int)ui->snapshot->gpus.count;
    Panes panes = {.has_header = most_lines > 2};
    int room = MAX(most_lines - panes.has_header, 1);
    int wanted = count > MOST_IN_WIDE_PANE && ui->width >= 2 * WIDE_PANE + PANE_GAP ? 2 : 1;
    panes.lists_instances =
        ui->snapshot->migs.count && count + (int)ui->snapshot->migs.count <= room;
    panes.count = panes.lists_instances
                      ? 1
                      : CLAMP(MAX((count + room - 1) / room, wanted), 1,
                              (ui->width + PANE_GAP) / (NARROWEST_PANE + PANE_GAP));
    panes.width = (ui->width + PANE_GAP) / panes.count - PANE_GAP;
    panes.rows = (count + panes.count - 1) / panes.count;
    panes.shown_rows = MIN(panes.rows, room);
    return panes;
}

int gpu_panel_lines(const Ui *ui, int most_lines)
{
    Panes panes = divide(ui, most_lines);
    int instances = panes.lists_instances ? (int)ui->snapshot->migs.count : 0;
    return panes.rows ? panes.has_header + panes.shown_rows + instances : 0;
}

void draw_gpu_panel(Ui *ui, int most_lines, bool with_history)
{
    const Snapshot *snapshot = ui->snapshot;
    int count = (int)snapshot->gpus.count;
    if (!count || ui->gpus.looks.count < snapshot->gpus.count)
        return;

    Panes panes = divide(ui, most_lines);
    panes.layout = plan(ui, panes.width, with_history);
    int shown = panes.shown_rows;
    ui->gpus.scroll =
        scroll_to_show(ui->gpus.scroll, ui->gpus.cursor % panes.rows, shown, panes.rows);

    if (panes.has_header)
        draw_row(ui, &panes, -1);
    for (int row = ui->gpus.scroll; row < ui->gpus.scroll + shown; row++) {
        draw_row(ui, &panes, row);
        ARRAY_EACH (mig, snapshot->migs) {
            if (panes.lists_instances &&
                value_same_number(mig->gpu, snapshot->gpus.items[row].index)) {
                add_instance(page_add(&ui->frame.page), &panes.cell, ui, &panes.layout, mig);
                ui_add_hit(ui, 0, ui->width, HIT_GPU, row);
            }
        }
    }
    ui->gpus.hidden = MAX(count - shown * panes.count, 0);
    line_free(&panes.pane);
    line_free(&panes.cell);
}
