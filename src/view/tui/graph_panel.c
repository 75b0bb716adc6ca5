/* Which graphs each screen has, with whose lines, and how they share their room. */
#include "model/jobs/jobs.h"
#include "view/text/meter.h"
#include "view/tui/draw.h"
#include "view/tui/graph.h"

enum {
    NARROWEST_GRAPH = 38,
    ROOMY_GRAPH = 52, /* where there is one row, a third graph is added only at this width */
    TWO_ROWS_FROM = 20,
    THREE_ROWS_FROM = 36,
    HOST_GRAPHS_FROM_WIDTH = 3 * NARROWEST_GRAPH,
    WIDEST_SPARKLINE = 64,
    MOST_RANKS = 256
};

static Graph gpu_graph(Trend trend, const SeriesList *gpus)
{
    const Graph graphs[] = {
        {"Utilisation", .style = STYLE_GOOD},
        {"Memory", .limit = GPU_METRIC(memory_total_bytes), STYLE_ACCENT},
        {"Power", .limit = GPU_METRIC(power_limit_watts), STYLE_SECOND_ACCENT},
        {"Temperature", .style = STYLE_BROWN},
    };
    Graph graph = graphs[trend];
    graph.trend = trend;
    graph.metric = trend_gpu_metric(trend);
    graph.series = gpus;
    graph.noun = "GPU";
    graph.gpu = gpus->count == 1 ? gpus->items->label : NO_GPU;
    return graph;
}

static Graph host_graph(Trend trend, const SeriesList *host)
{
    if (trend == TREND_CPU)
        return (Graph){"Host CPU",     trend,      METRIC_OF(host_scope, Host, cpu_percent),
                       NULL,           STYLE_TEAL, host,
                       .gpu = NO_MARKS};
    return (Graph){"Host RAM",
                   trend,
                   METRIC_OF(host_scope, Host, memory_used_bytes),
                   METRIC_OF(host_scope, Host, memory_total_bytes),
                   STYLE_VIOLET,
                   host,
                   .gpu = NO_MARKS};
}

/* The first graphs matter most, so they get the widest places. Those without room are left out. */
static void draw_grid(const Ui *ui, Page *page, const Graph *graphs, int count, int lines)
{
    static const int fifths_of_rest[] = {[1] = 5, [2] = 3, [3] = 2}; /* by the rows that are left */
    int most_across = CLAMP(ui->width / NARROWEST_GRAPH, 1, GRAPHS_MOST_ACROSS);
    int rows = lines >= THREE_ROWS_FROM && count > 4 ? 3
               : lines >= TWO_ROWS_FROM && count > 1 ? 2
                                                     : 1;
    if (rows == 1 && most_across > 2)
        most_across = MIN(ui->width / ROOMY_GRAPH, most_across);
    for (int left = rows; left; left--) {
        int across = CLAMP(left == 1 ? count : (count - 1) / left, 1, most_across);
        int height = lines * fifths_of_rest[left] / 5;
        graphs_draw(ui, page, graphs, across, height);
        graphs += across;
        count -= across;
        lines -= height;
    }
}

static Series series_of_gpu(const Ui *ui, const Gpu *gpu)
{
    return (Series){history_of_gpu(&ui->past->history, gpu), gpu, value_int(gpu->index)};
}

static bool any_has(const SeriesList *list, const Metric *metric)
{
    ARRAY_EACH (series, *list) {
        ValueStatus status = metric_get(metric, series->record).status;
        if (status != VALUE_UNSUPPORTED && status != VALUE_NONE)
            return true;
    }
    return false;
}

/* Returns their count. Split GPUs have no utilisation, and some have no sensors. */
static int list_gpu_graphs(Graph *graphs, const SeriesList *gpus, const Series *subject)
{
    int count = 0;
    for (Trend trend = 0; trend < TREND_COUNT; trend++) {
        if (!any_has(gpus, trend_gpu_metric(trend)))
            continue;
        graphs[count] = gpu_graph(trend, gpus);
        graphs[count++].subject = subject;
    }
    if (!count)
        graphs[count++] = gpu_graph(TREND_BUSY, gpus);
    return count;
}

void draw_overview_graphs(Ui *ui, int lines)
{
    SeriesList gpus = {0};
    for (size_t i = 0; i < ui->gpus.looks.count; i++) {
        const GpuLook *look = &ui->gpus.looks.items[i];
        Series series = series_of_gpu(ui, &ui->snapshot->gpus.items[i]);
        bool is_chosen = (int)i == ui->gpus.cursor;
        series.style = ui->gpus.focused && !is_chosen ? STYLE_FAINT : look->style;
        series.layer = !ui->gpus.focused ? look->layer : is_chosen ? LAYER_CHOSEN : LAYER_BACK;
        ARRAY_ADD(gpus, series);
    }
    bool has_subject = ui->gpus.focused && (size_t)ui->gpus.cursor < gpus.count;
    Graph graphs[TREND_COUNT + 2];
    int count = list_gpu_graphs(graphs, &gpus, has_subject ? &gpus.items[ui->gpus.cursor] : NULL);

    Series host = {&ui->past->history.host, &ui->snapshot->host};
    const SeriesList hosts = {&host, 1};
    if (lines >= TWO_ROWS_FROM && ui->width >= HOST_GRAPHS_FROM_WIDTH &&
        value_known(ui->snapshot->host.memory_total_bytes)) {
        if (lines < THREE_ROWS_FROM) /* they take the place of the least of the others */
            count = MIN(count, ui->width / NARROWEST_GRAPH);
        graphs[count++] = host_graph(TREND_CPU, &hosts);
        graphs[count++] = host_graph(TREND_RAM, &hosts);
    }
    draw_grid(ui, &ui->frame.page, graphs, count, lines);
    ARRAY_FREE(gpus);
}

void draw_gpu_graphs(const Ui *ui, Page *page, const Gpu *gpu, int lines)
{
    Series series = series_of_gpu(ui, gpu);
    const SeriesList gpus = {&series, 1};
    Graph graphs[TREND_COUNT];
    draw_grid(ui, page, graphs, list_gpu_graphs(graphs, &gpus, NULL), lines);
}

void draw_host_graphs(const Ui *ui, Page *page, int lines)
{
    Series series = {&ui->past->history.host, &ui->snapshot->host};
    const SeriesList hosts = {&series, 1};
    const Graph graphs[] = {host_graph(TREND_CPU, &hosts), host_graph(TREND_RAM, &hosts)};
    draw_grid(ui, page, graphs, COUNT_OF(graphs), lines);
}

/* The process, and behind it each other rank of its launch, on the GPU where that holds most. */
static void list_ranks(const Ui *ui, const Snapshot *snapshot, const Process *process,
                       SeriesList *ranks)
{
    const History *history = &ui->past->history;
    JobMembers members = {0};
    if (process_is_in_launch(process)) {
        job_members(snapshot, &members);
        members_keep_main_gpus(&members);
    }
    ARRAY_ADD(*ranks, (Series){history_of_process(history, process), process,
                               value_int(process->rank), STYLE_GOOD, LAYER_CHOSEN});
    ARRAY_EACH (member, members) {
        const Process *peer = member->lead;
        if (process_same_launch(process, peer) && !value_same_number(process->rank, peer->rank) &&
            ranks->count < MOST_RANKS)
            ARRAY_ADD(*ranks, (Series){history_of_process(history, peer), peer,
                                       value_int(peer->rank), STYLE_FAINT});
    }
    ARRAY_FREE(members);
}

static int by_label(const void *first, const void *second)
{
    return COMPARE(((const Series *)first)->label, ((const Series *)second)->label);
}

void draw_process_graphs(const Ui *ui, Page *page, const Snapshot *snapshot, const Process *process,
                         int lines)
{
    Graph graphs[TREND_COUNT] = {{"SM", .style = STYLE_GOOD},
                                 {"GPU memory", .style = STYLE_ACCENT},
                                 {"CPU", .style = STYLE_TEAL},
                                 {"RAM", .style = STYLE_VIOLET}};
    SeriesList ranks = {0};
    list_ranks(ui, snapshot, process, &ranks);
    ARRAY_SORT(ranks, by_label);
    for (Trend trend = 0; trend < TREND_COUNT; trend++) {
        Graph *graph = &graphs[trend];
        *graph = (Graph){graph->title, trend,  trend_process_metric(trend),   NULL, graph->style,
                         &ranks,       "rank", .gpu = value_int(process->gpu)};
        ARRAY_EACH (series, ranks)
            graph->subject = series->layer == LAYER_CHOSEN ? series : graph->subject;
    }
    if (ranks.count)
        draw_grid(ui, page, graphs, TREND_COUNT, lines);
    ARRAY_FREE(ranks);
}

void add_sparkline(Line *line, const Ui *ui, const History *history, GpuList gpus, Style style,
                   int width)
{
    float means[WIDEST_SPARKLINE];
    float peaks[WIDEST_SPARKLINE];
    float sums[WIDEST_SPARKLINE] = {0};
    int counts[WIDEST_SPARKLINE] = {0};
    width = CLAMP(width, 1, WIDEST_SPARKLINE);
    Steps steps = steps_until(time_window_end(&ui->window), time_window_span(&ui->window), width);
    ARRAY_EACH (gpu, gpus) {
        track_resample(history_of_gpu(history, gpu), TREND_BUSY, steps, means, peaks);
        for (int x = 0; x < width; x++) {
            sums[x] += isnan(means[x]) ? 0 : means[x];
            counts[x] += !isnan(means[x]);
        }
    }
    int shown = ui->window.is_back ? steps_position(steps, ui->window.shown_at) : -1;
    for (int x = 0; x < width; x++)
        line_add(line, x == shown ? STYLE_BOLD : style,
                 meter_level(counts[x] ? sums[x] / (float)counts[x] / 100 : NAN));
}
