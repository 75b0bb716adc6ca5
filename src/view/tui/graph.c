#include "view/tui/graph.h"

#include "base/format.h"
#include "view/text/cells.h"
#include "view/text/meter.h"
#include "view/tui/draw.h"

enum {
    AXIS_WIDTH = 6,
    GRAPH_GAP = 2,
    NARROWEST = 26,
    WIDEST_PLOT = 320
};

typedef struct {
    double points[WIDEST_PLOT]; /* the oldest first */
    int width;
    double top;
} Plot;

static double combine(const Graph *graph, size_t age)
{
    double sum = 0;
    int known = 0;
    for (size_t i = 0; i < graph->track_count; i++) {
        double point = track_point(graph->tracks[i], graph->trend, age);
        sum += isnan(point) ? 0 : point;
        known += !isnan(point);
    }
    return !known ? NAN : graph->sums ? sum : sum / known;
}

static void measure(Plot *plot, const Graph *graph, int width)
{
    plot->width = CLAMP(width - AXIS_WIDTH - 1, 1, WIDEST_PLOT);
    plot->top = graph->top > 0 ? graph->top : 0;
    for (int x = 0; x < plot->width; x++) {
        plot->points[x] = combine(graph, (size_t)(plot->width - 1 - x));
        if (plot->points[x] > plot->top)
            plot->top = plot->points[x];
    }
}

static void add_title(Line *line, const Graph *graph, const Plot *plot, double interval)
{
    int end = line->width + AXIS_WIDTH + 1 + plot->width;
    double latest = plot->points[plot->width - 1];
    Line title = {0};
    line_add(&title, STYLE_BOLD, graph->title);
    line_add(&title, STYLE_PLAIN, " ");
    cell_value(&title, graph->style, graph->unit,
               isnan(latest) ? value_unknown(VALUE_STALE) : value_number(latest));
    line_pad(line, line->width + AXIS_WIDTH + 1);
    line_append_clipped(line, &title, plot->width);
    line_free(&title);

    Formatted span = format_elapsed_in_words(plot->width * interval);
    if (end - line->width > (int)strlen(span.text)) {
        line_pad(line, end - (int)strlen(span.text));
        line_add(line, STYLE_FAINT, span.text);
    }
}

static void add_plot_row(Line *line, const Graph *graph, const Plot *plot, int row, int rows)
{
    int from_bottom = rows - 1 - row;
    Line label = {0};
    if ((row == 0 && plot->top > 0) || from_bottom == 0)
        cell_value(&label, STYLE_FAINT, graph->unit, value_number(row == 0 ? plot->top : 0));
    line_pad(line, line->width + AXIS_WIDTH - MIN(label.width, AXIS_WIDTH));
    line_append_part(line, &label, 0, AXIS_WIDTH);
    line_add(line, STYLE_FAINT, label.width ? "┤" : "│");
    line_free(&label);

    char glyphs[WIDEST_PLOT * 3 + 1];
    char *end = glyphs;
    for (int x = 0; x < plot->width; x++) {
        double point = plot->points[x];
        double share = plot->top > 0 ? point / plot->top : 0;
        int eighths =
            isnan(point) ? 0
                         : MAX((int)(share * rows * 8 + 0.5), 1); /* zero shows; unknown does not */
        end = stpcpy(end, meter_eighths(eighths - 8 * from_bottom));
    }
    line_add(line, graph->style, glyphs);
}

void graphs_draw(Page *page, const Graph *graphs, size_t count, int width, int lines,
                 double interval)
{
    Plot plots[TREND_COUNT];
    count = (size_t)CLAMP((width + GRAPH_GAP) / (NARROWEST + GRAPH_GAP), 1,
                          (int)MIN(count, COUNT_OF(plots)));
    int stride = (width + GRAPH_GAP) / (int)count;
    for (size_t i = 0; i < count; i++)
        measure(&plots[i], &graphs[i], stride - GRAPH_GAP);

    for (int row = -1; row < lines - 1; row++) {
        Line *line = page_add(page);
        for (size_t i = 0; i < count; i++) {
            line_pad(line, (int)i * stride);
            if (row < 0)
                add_title(line, &graphs[i], &plots[i], interval);
            else
                add_plot_row(line, &graphs[i], &plots[i], row, lines - 1);
        }
    }
}

void graphs_of_gpu(Graph graphs[TREND_COUNT], const Gpu *gpu, const Track *const *track)
{
    graphs[0] = (Graph){"Utilisation", track, 1, TREND_BUSY, false, UNIT_PERCENT, 100, STYLE_GOOD};
    graphs[1] = (Graph){"Memory",
                        track,
                        1,
                        TREND_MEMORY,
                        true,
                        UNIT_BYTES,
                        value_or_nan(gpu->memory_total_bytes),
                        STYLE_ACCENT};
    graphs[2] = (Graph){"Power",
                        track,
                        1,
                        TREND_THIRD,
                        true,
                        UNIT_WATTS,
                        value_or_nan(gpu->power_limit_watts),
                        STYLE_SECOND_ACCENT};
}

/* Of all GPUs together, or of the one under the cursor. */
void draw_overview_graphs(Ui *ui, int lines)
{
    ARRAY(const Track *) tracks = {0};
    Gpu whole = {0};
    ARRAY_EACH (gpu, ui->snapshot->gpus) {
        if (ui->gpus.focused && gpu != ui_current_gpu(ui))
            continue;
        ARRAY_ADD(tracks, history_of_gpu(ui->history, gpu));
        value_accumulate(&whole.memory_total_bytes, gpu->memory_total_bytes);
        value_accumulate(&whole.power_limit_watts, gpu->power_limit_watts);
        whole.index = gpu->index;
    }

    Graph graphs[TREND_COUNT];
    graphs_of_gpu(graphs, &whole, tracks.items);
    char title[48];
    if (tracks.count == 1)
        text_format(title, sizeof title, "GPU %d utilisation", value_int(whole.index));
    else
        text_format(title, sizeof title, "Mean utilisation");
    graphs[0].title = title;
    TABLE_EACH (graph, graphs)
        graph->track_count = tracks.count;
    graphs_draw(&ui->frame.page, graphs, COUNT_OF(graphs), ui->width, lines,
                ui->watch->source->demand.interval);
    ARRAY_FREE(tracks);
}
