#include "view/tui/graph.h"

#include "view/text/cells.h"
#include "view/tui/time_axis.h"

enum {
    SCALE_WIDTH = 5,  /* of the labels on the left */
    LEGEND_WIDTH = 4, /* of those on the right, which say whose each line is */
    MOST_NAMED = 4,   /* lines whose values the title lists */
    HALF_FROM_ROWS = 5,
    QUARTERS_FROM_ROWS = 13,
    PEAKS_FROM_INTERVALS = 2, /* in one step */
    PEAK_GAP = 3              /* dots above the means, from which a peak is drawn too */
};

typedef struct {
    const Graph *graph;
    Canvas canvas;
    Steps steps;
    float *means, *peaks; /* a run of steps for each series */
    int *last_rows;       /* where each line ends; -1 if it has no point */
    bool is_relative; /* each is a percentage of its own limit, as those differ and never change */
    double top;
    float dots_per_unit;
    Line axis;
} Plot;

static double limit_of(const Graph *graph, const Series *series)
{
    return graph->limit ? value_or_nan(metric_get(graph->limit, series->record)) : NAN;
}

/* A GPU that cannot be read has no limit, and no line to speak of. */
static bool limits_differ(const Graph *graph)
{
    double lowest = INFINITY;
    double highest = 0;
    ARRAY_EACH (series, *graph->series) {
        double limit = limit_of(graph, series);
        if (!(limit > 0) && value_known(metric_get(graph->metric, series->record)))
            return false;
        lowest = limit < lowest ? limit : lowest;
        highest = limit > highest ? limit : highest;
    }
    return highest > lowest * 1.02;
}

/* What runs out matters at its highest, so its line is that of the peaks. */
static bool follows_peaks(const Graph *graph)
{
    return graph->metric->aggregate == AGGREGATE_PEAK;
}

static double round_top(UnitId unit, double highest)
{
    double top = unit == UNIT_BYTES ? MIB : 100;
    while (top < highest && top < 1e18)
        top *= 2;
    return top;
}

static void measure(Plot *plot)
{
    const Graph *graph = plot->graph;
    size_t count = (size_t)plot->steps.count;
    plot->is_relative =
        graph->limit && graph->limit->aggregate == AGGREGATE_IDENTITY && limits_differ(graph);
    float highest = 0;
    double limit = 0;
    for (size_t i = 0; i < graph->series->count; i++) {
        const Series *series = &graph->series->items[i];
        float *means = plot->means + i * count;
        float *peaks = plot->peaks + i * count;
        track_resample(series->track, graph->trend, plot->steps, means, peaks);
        float scale = plot->is_relative ? (float)(100 / limit_of(graph, series)) : 1;
        bool is_of_peaks = follows_peaks(graph);
        for (size_t x = 0; x < count; x++) {
            peaks[x] *= scale;
            means[x] = is_of_peaks ? peaks[x] : means[x] * scale;
            highest = peaks[x] > highest ? peaks[x] : highest;
        }
        limit = limit_of(graph, series) > limit ? limit_of(graph, series) : limit;
    }
    limit = plot->is_relative ? 100 : limit;
    plot->top = limit > 0 ? MAX(limit, highest) : round_top(graph->metric->unit, highest);
    plot->dots_per_unit = (float)((plot->canvas.height - 1) / plot->top);
}

static int height_of(const Plot *plot, float value)
{
    float height = value * plot->dots_per_unit + 0.5F;
    return (int)CLAMP(height, 0, (float)plot->canvas.height - 1);
}

/* Neighbouring dots share the way between them. Returns the last one's height, or -1. */
static int draw_line(Plot *plot, const float *values, Style style)
{
    int last = -1;
    for (int x = 0, before = -1; x < plot->steps.count; x++) {
        int y = isnan(values[x]) ? -1 : height_of(plot, values[x]);
        int from = y;
        if (y >= 0 && before >= 0 && abs(y - before) > 1) {
            int middle = before + (y - before) / 2;
            canvas_stroke(&plot->canvas, x - 1, before, middle, style);
            from = middle + (y > before ? 1 : -1);
        }
        if (y >= 0)
            canvas_stroke(&plot->canvas, x, from, last = y, style);
        before = y;
    }
    return last;
}

/* A faint stroke up to each peak that its mean does not come near. */
static void draw_peaks(Plot *plot)
{
    const float *mean = plot->means;
    const float *peak = plot->peaks;
    for (size_t i = 0; i < plot->graph->series->count; i++)
        for (int x = 0; x < plot->steps.count; x++, mean++, peak++)
            if ((*peak - *mean) * plot->dots_per_unit >= PEAK_GAP)
                canvas_stroke(&plot->canvas, x, height_of(plot, *mean), height_of(plot, *peak),
                              STYLE_FAINT);
}

static Style style_of(const Graph *graph, const Series *series)
{
    return graph->series->count == 1 ? graph->style : series->style;
}

static void draw_lines(Plot *plot, double interval)
{
    const SeriesList *list = plot->graph->series;
    if (plot->steps.step > PEAKS_FROM_INTERVALS * interval)
        draw_peaks(plot);
    for (Layer layer = 0; layer < LAYER_COUNT; layer++) {
        for (size_t i = list->count; i--;) {
            if (list->items[i].layer != layer)
                continue;
            int last = draw_line(plot, plot->means + i * (size_t)plot->steps.count,
                                 style_of(plot->graph, &list->items[i]));
            plot->last_rows[i] = last < 0 ? -1 : canvas_row_of(&plot->canvas, last);
        }
    }
}

static int legend_width(const Graph *graph)
{
    return graph->series->count > 1 ? LEGEND_WIDTH : 0;
}

static DotKind dot_kind(const Ui *ui)
{
    return !line_takes_unicode()                               ? DOTS_ASCII
           : ui->preferences.braille && terminal_has_braille() ? DOTS_BRAILLE
                                                               : DOTS_BLOCKS;
}

/* False when memory runs out. */
static bool make_plot(Plot *plot, const Ui *ui, const Graph *graph, int width, int lines)
{
    int columns = MAX(width - SCALE_WIDTH - 2 - legend_width(graph), 1);
    *plot = (Plot){graph, canvas_new(dot_kind(ui), columns, MAX(lines - 2, 1))};
    size_t count = graph->series->count * (size_t)plot->canvas.width;
    plot->means = malloc((2 * count + 1) * sizeof(float));
    plot->last_rows = calloc(graph->series->count + 1, sizeof(int));
    if (!plot->canvas.width || !plot->means || !plot->last_rows)
        return false;
    plot->peaks = plot->means + count;
    plot->steps = steps_until(time_window_end(&ui->window), time_window_span(&ui->window),
                              plot->canvas.width);
    measure(plot);
    draw_lines(plot, ui->watch->source->demand.interval);
    time_axis_draw(ui, &plot->axis, &plot->canvas, plot->steps, graph->gpu);
    return true;
}

static void add_value(Line *line, const Graph *graph, const Series *series, bool with_limit)
{
    cell_part_of(line, style_of(graph, series), graph->metric->unit,
                 metric_get(graph->metric, series->record),
                 with_limit && graph->limit ? metric_get(graph->limit, series->record)
                                            : (Value){0});
}

static double share_of(const Plot *plot, const Series *series)
{
    double value = value_or_nan(metric_get(plot->graph->metric, series->record));
    return plot->is_relative ? value / limit_of(plot->graph, series) : value;
}

static void add_extremes(Line *line, const Plot *plot)
{
    const Graph *graph = plot->graph;
    const Series *lowest = NULL;
    const Series *highest = NULL;
    ARRAY_EACH (series, *graph->series) {
        if (isnan(share_of(plot, series)))
            continue;
        lowest = lowest && share_of(plot, lowest) <= share_of(plot, series) ? lowest : series;
        highest = highest && share_of(plot, highest) >= share_of(plot, series) ? highest : series;
    }
    if (!highest) {
        add_value(line, graph, graph->series->items, false);
    } else if (follows_peaks(graph)) {
        add_value(line, graph, highest, true);
        line_printf(line, STYLE_FAINT, " on %s %d", graph->noun, highest->label);
    } else {
        add_value(line, graph, lowest, false);
        line_add(line, STYLE_FAINT, " to ");
        add_value(line, graph, highest, false);
    }
}

static void add_title(Line *line, const Plot *plot)
{
    const Graph *graph = plot->graph;
    int end = line->width + plot->canvas.columns;
    Line title = {0};
    line_printf(&title, STYLE_BOLD, " %s ", graph->title);
    if (graph->subject || graph->series->count == 1) {
        add_value(&title, graph, graph->subject ? graph->subject : graph->series->items, false);
    } else if (graph->series->count > MOST_NAMED) {
        add_extremes(&title, plot);
    } else {
        ARRAY_EACH (series, *graph->series) {
            line_printf(&title, STYLE_FAINT, " %d:", series->label);
            add_value(&title, graph, series, false);
        }
    }
    line_add(&title, STYLE_PLAIN, " ");
    line_append_clipped(line, &title, plot->canvas.columns);
    line_repeat(line, STYLE_FAINT, "─", end - line->width);
    line_free(&title);
}

static void add_scale(Line *line, const Plot *plot, int row)
{
    int rows = plot->canvas.rows;
    int parts = rows >= QUARTERS_FROM_ROWS ? 4 : rows >= HALF_FROM_ROWS ? 2 : 1;
    int end = line->width + SCALE_WIDTH;
    for (int part = parts; part >= 0; part--) {
        double value = plot->top * part / parts;
        if (canvas_row_of(&plot->canvas, height_of(plot, (float)value)) != row)
            continue;
        Line label = {0};
        cell_value(&label, STYLE_FAINT,
                   plot->is_relative ? UNIT_PERCENT : plot->graph->metric->unit,
                   value_number(value));
        line_pad(line, end - label.width);
        line_append_part(line, &label, 0, SCALE_WIDTH);
        line_add(line, STYLE_FAINT, "┤");
        line_free(&label);
        return;
    }
    line_pad(line, end);
    line_add(line, STYLE_FAINT, "│");
}

/* Whose lines end in this row: 5, 2,3 or 0-7; or how many they are. */
static void add_legend(Line *line, const Plot *plot, int row)
{
    const SeriesList *list = plot->graph->series;
    const Series *first = NULL;
    const Series *last = NULL;
    int count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (plot->last_rows[i] == row) {
            last = &list->items[i];
            first = count++ ? first : last;
        }
    }
    if (!first || !legend_width(plot->graph))
        return;
    char text[32];
    if (count == 1)
        text_format(text, sizeof text, "%d", first->label);
    else
        text_format(text, sizeof text, "%d%c%d", first->label, count == 2 ? ',' : '-', last->label);
    if (strlen(text) > LEGEND_WIDTH || (count > 2 && last->label - first->label != count - 1))
        text_format(text, sizeof text, "×%d", count);
    line_add_clipped(line, count == 1 ? first->style : STYLE_FAINT, text, LEGEND_WIDTH);
}

/* `row` is -1 for the title, and the axis follows the last. */
static void add_row(Line *line, const Plot *plot, int row)
{
    bool is_inside = row >= 0 && row < plot->canvas.rows;
    if (is_inside) {
        add_scale(line, plot, row);
        canvas_add_row(&plot->canvas, row, line);
        line_add(line, STYLE_FAINT, "│");
        add_legend(line, plot, row);
        return;
    }
    line_pad(line, line->width + SCALE_WIDTH);
    line_add(line, STYLE_FAINT, row < 0 ? "┌" : "└");
    if (row < 0)
        add_title(line, plot);
    else
        line_append(line, &plot->axis);
    line_add(line, STYLE_FAINT, row < 0 ? "┐" : "┘");
}

void graphs_draw(const Ui *ui, Page *page, const Graph *graphs, int count, int lines)
{
    Plot plots[GRAPHS_MOST_ACROSS] = {0};
    bool is_made = true;
    count = MIN(count, GRAPHS_MOST_ACROSS);
    int starts[GRAPHS_MOST_ACROSS + 1];
    for (int i = 0; i <= count; i++)
        starts[i] = (ui->width + 1) * i / count;
    for (int i = 0; i < count; i++)
        is_made &= make_plot(&plots[i], ui, &graphs[i], starts[i + 1] - starts[i] - 1, lines);

    for (int row = -1; row < lines - 1; row++) {
        Line *line = page_add(page);
        for (int i = 0; i < count && is_made; i++) {
            line_pad(line, starts[i]);
            add_row(line, &plots[i], row);
        }
    }
    TABLE_EACH (plot, plots) {
        canvas_free(&plot->canvas);
        free(plot->means);
        free(plot->last_rows);
        line_free(&plot->axis);
    }
}
