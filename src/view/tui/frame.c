/* Divides the screen among its parts. */
#include "os/clock.h"
#include "view/table/jobs_table.h"
#include "view/text/cells.h"
#include "view/tui/draw.h"
#include "view/tui/kernel_screen.h"
#include "view/tui/why_screen.h"

enum {
    PROCESS_ROWS_PROMISED = 10,
    ROOMY_HEIGHT = 32, /* from here on there is a second host line and more findings */
    LEAST_GRAPH_LINES = 6,
    MOST_GRAPH_LINES = 14,
    LEAST_GRAPH_WIDTH = 60,
};

static int lines_left(const Ui *ui)
{
    return ui->height - (int)ui->frame.page.count;
}

static void skip_to(Ui *ui, int y)
{
    while ((int)ui->frame.page.count < y)
        page_add(&ui->frame.page);
}

/* Findings and caveats, a line each. They get their own screen when there are too many. */
static void collect_notices(Ui *ui)
{
    page_clear(&ui->frame.scratch);
    page_add_findings(&ui->frame.scratch, ui->snapshot, CURES_NONE, UNLIMITED_WIDTH);
    page_add_caveats(&ui->frame.scratch, ui->snapshot, UNLIMITED_WIDTH);
}

static void draw_notices(Ui *ui, int lines)
{
    for (int i = 0; i < lines; i++) {
        const Line *notice = &ui->frame.scratch.lines.items[i];
        int hidden = i == lines - 1 ? (int)ui->frame.scratch.count - lines : 0;
        char more[24] = "";
        if (hidden)
            text_format(more, sizeof more, " +%d", hidden);

        Line *line = page_add(&ui->frame.page);
        line_append_clipped(line, notice, ui->width - (int)strlen(more));
        line_add(line, STYLE_BOLD, more);
        ui_add_hit(ui, 0, ui->width, HIT_KEY, '!');
    }
}

static int graph_lines(const Ui *ui, int free_lines)
{
    int wanted_for_rows = 1 + CLAMP((int)ui->table.rows.count, PROCESS_ROWS_PROMISED,
                                    MAX(free_lines * 3 / 4, PROCESS_ROWS_PROMISED));
    int lines = MIN(free_lines - wanted_for_rows, MOST_GRAPH_LINES);
    bool fits = lines >= LEAST_GRAPH_LINES && ui->width >= LEAST_GRAPH_WIDTH;
    return fits && ui->preferences.graphs && ui->snapshot->gpus.count ? lines : 0;
}

static void draw_overview(Ui *ui)
{
    bool roomy = ui->height >= ROOMY_HEIGHT;
    bool has_extras = ui->height >= SMALLEST_HEIGHT_WITH_HOST;
    if (has_extras)
        draw_host(ui, roomy ? 2 : 1);

    collect_notices(ui);
    int notices = MIN((int)ui->frame.scratch.count, has_extras);
    int shared = lines_left(ui) - 1 - notices;
    int process_lines =
        1 + CLAMP((int)ui->table.rows.count, MIN(PROCESS_ROWS_PROMISED, shared / 2), shared / 2);
    draw_gpu_panel(ui,
                   shared - MAX(process_lines, MIN(1 + PROCESS_ROWS_PROMISED, shared * 11 / 20)));

    int spare = lines_left(ui) - 1 - (1 + PROCESS_ROWS_PROMISED);
    notices = MIN((int)ui->frame.scratch.count, CLAMP(spare, notices, roomy ? 4 : 2));
    int free_lines = lines_left(ui) - 1 - notices;
    int graphs = graph_lines(ui, free_lines);
    if (graphs) {
        int margin = graphs >= LEAST_GRAPH_LINES + 2;
        skip_to(ui, (int)ui->frame.page.count + margin);
        draw_overview_graphs(ui, graphs - 2 * margin);
        skip_to(ui, (int)ui->frame.page.count + margin);
    }
    draw_process_panel(ui, free_lines - graphs);
    skip_to(ui, ui->height - 1 - notices);
    draw_notices(ui, notices);
}

static void draw_cluster(Ui *ui)
{
    draw_host(ui, 1);
    collect_notices(ui);
    int spare = lines_left(ui) - 2 - (int)ui->cluster.rows.count;
    int most = ui->height >= SMALLEST_HEIGHT_WITH_HOST ? MAX(ui->height / 8, spare / 2) : 0;
    int notices = MIN((int)ui->frame.scratch.count, most);
    draw_cluster_panel(ui, lines_left(ui) - 1 - notices);
    skip_to(ui, ui->height - 1 - notices);
    draw_notices(ui, notices);
}

static void draw_kernels(Ui *ui)
{
    draw_host(ui, 1);
    kernel_screen_draw(ui, lines_left(ui) - 1);
}

static void draw_findings(const Ui *ui, Page *page)
{
    line_add(page_add(page), STYLE_BOLD, "Findings");
    if (!ui->snapshot->findings.count)
        line_add(page_add(page), STYLE_FAINT, "Nothing looks wrong.");
    page_add_findings(page, ui->snapshot, CURES_ALL, ui->width);
    page_add_caveats(page, ui->snapshot, ui->width);
}

static void draw_jobs(const Ui *ui, Page *page)
{
    jobs_table_render(page, ui->snapshot, ui->width + ui->page.side_scroll);
}

/* The screens that are one long page under the host's line. */
static void draw_page(Ui *ui)
{
    static void (*const drawers[])(const Ui *, Page *) = {
        [SCREEN_HOST] = draw_host_details,
        [SCREEN_GPU] = draw_gpu_details,
        [SCREEN_PROCESS] = draw_process_details,
        [SCREEN_ENVIRONMENT] = draw_environment,
        [SCREEN_JOBS] = draw_jobs,
        [SCREEN_WHY] = why_screen_draw,
        [SCREEN_KERNEL_NAME] = kernel_screen_draw_name,
        [SCREEN_FINDINGS] = draw_findings,
        [SCREEN_HELP] = draw_help,
    };
    if (ui->snapshot)
        draw_host(ui, 1);
    Page *page = &ui->frame.scratch;
    page_clear(page);
    drawers[ui->screen](ui, page);

    int widest = 0;
    for (size_t i = 0; i < page->count; i++)
        widest = MAX(widest, page->lines.items[i].width);
    ui->table.shown = MAX(lines_left(ui) - 1, 1);
    ui->page.scroll = CLAMP(ui->page.scroll, 0, (int)page->count - ui->table.shown);
    ui->page.side_scroll = CLAMP(ui->page.side_scroll, 0, widest - ui->width);
    for (size_t i = (size_t)ui->page.scroll; i < page->count && lines_left(ui) > 1; i++)
        line_append_part(page_add(&ui->frame.page), &page->lines.items[i], ui->page.side_scroll,
                         ui->width);
}

static void draw_waiting(Ui *ui)
{
    Line *line = page_add(&ui->frame.page);
    if (ui->cluster.open == ALL_HOSTS) {
        line_add(line, STYLE_BOLD, "Connecting to the hosts…");
        return;
    }
    line_printf(line, STYLE_BOLD, "Waiting for the driver to start… %.0f s",
                clock_monotonic() - ui->opened_at);
    page_add_wrapped(&ui->frame.page, page_add(&ui->frame.page), STYLE_FAINT,
                     "Without persistence mode, it takes a few seconds for each GPU.", 0,
                     ui->width);
}

/* Whatever the parts did on a tiny terminal, the frame ends up no larger than the screen. */
static void trim(Ui *ui)
{
    Line cut = {0};
    for (size_t i = 0; i < ui->frame.page.count; i++) {
        Line *line = &ui->frame.page.lines.items[i];
        if (line->width <= ui->width)
            continue;
        line_clear(&cut);
        line_append_part(&cut, line, 0, ui->width);
        cut.highlighted = line->highlighted;
        SWAP(*line, cut);
    }
    line_free(&cut);
}

void draw_frame(Ui *ui)
{
    page_clear(&ui->frame.page);
    ui->frame.hits.count = 0;
    if (!ui->snapshot && ui->screen != SCREEN_HELP)
        draw_waiting(ui);
    else if (ui->screen == SCREEN_OVERVIEW)
        draw_overview(ui);
    else if (ui->screen == SCREEN_CLUSTER)
        draw_cluster(ui);
    else if (ui->screen == SCREEN_KERNELS)
        draw_kernels(ui);
    else
        draw_page(ui);

    int footer_y = MAX(ui->height - 1, 0);
    ui->frame.page.count = MIN(ui->frame.page.count, (size_t)footer_y);
    skip_to(ui, footer_y);
    draw_footer(ui);
    if (ui->menu.title)
        draw_menu(ui);
    trim(ui);
}
