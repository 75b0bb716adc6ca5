/* Divides the two home screens, of a host and of a cluster, among their parts. */
#include "view/text/cells.h"
#include "view/tui/draw.h"

enum {
    PROCESS_ROWS_PROMISED = 10,
    LEAST_PROCESS_ROWS = 3,
    ENDED_ROWS_PROMISED = 4,
    ROOMY_HEIGHT = 32, /* from here on there is more about the host, and more findings */
    JOBS_FROM_HEIGHT = 40,
    JOBS_FROM_WIDTH = 100,
    LEAST_GRAPH_LINES = 6,
    LEAST_GRAPH_WIDTH = 40,
};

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

/* Graphs have the lines that processes do not need, and a share of them beyond the first ten. */
static int graph_lines(const Ui *ui, int free_lines)
{
    int ended = (int)ui->table.ended_count;
    int rows = (int)ui->table.rows.count - ended + MIN(ended, ENDED_ROWS_PROMISED);
    int spare = free_lines - 1 - MAX(rows, LEAST_PROCESS_ROWS);
    int share = MIN(free_lines - 1 - PROCESS_ROWS_PROMISED, free_lines / 3);
    int lines = MAX(spare, share);
    bool fits = lines >= LEAST_GRAPH_LINES && ui->width >= LEAST_GRAPH_WIDTH;
    return fits && ui->preferences.graphs && ui->gpus.looks.count ? lines : 0;
}

typedef struct {
    int notices, jobs, graphs;
} Shares;

/* Of the lines below the GPUs. Processes get the rest. */
static Shares share_lines(const Ui *ui, int lines, int least_notices)
{
    Shares shares = {0};
    int spare =
        lines - 1 - CLAMP((int)ui->table.rows.count, LEAST_PROCESS_ROWS, PROCESS_ROWS_PROMISED);
    shares.notices = MIN((int)ui->frame.scratch.count,
                         CLAMP(spare, least_notices, ui->height >= ROOMY_HEIGHT ? 4 : 2));
    int jobs = ui->frame.jobs.count ? (int)ui->frame.jobs.count + 2 : 0;
    shares.jobs = spare - shares.notices - jobs >= LEAST_GRAPH_LINES * 3 / 2 ? jobs : 0;
    shares.graphs = graph_lines(ui, lines - shares.notices - shares.jobs);
    return shares;
}

static void draw_rule(Ui *ui, const char *title, size_t count)
{
    Line *line = page_add(&ui->frame.page);
    line_add(line, STYLE_FAINT, "─ ");
    line_add(line, STYLE_BOLD, title);
    line_printf(line, STYLE_FAINT, " %zu ", count);
    line_repeat(line, STYLE_FAINT, "─", ui->width - line->width);
}

/* The second rule parts them from the processes. */
static void draw_jobs(Ui *ui)
{
    draw_rule(ui, "Jobs", ui->snapshot->jobs.count);
    for (size_t i = 0; i < ui->frame.jobs.count; i++) {
        line_append(page_add(&ui->frame.page), &ui->frame.jobs.lines.items[i]);
        ui_add_hit(ui, 0, ui->width, HIT_KEY, 'J');
    }
    draw_rule(ui, "Processes", ui->table.rows.count - ui->table.ended_count);
}

void draw_overview(Ui *ui)
{
    bool has_extras = ui->height >= SMALLEST_HEIGHT_WITH_HOST;
    if (has_extras)
        draw_host(ui, ui->height >= ROOMY_HEIGHT ? 2 : 1);
    choose_gpu_looks(ui);
    collect_notices(ui);
    page_clear(&ui->frame.jobs);
    if (ui->height >= JOBS_FROM_HEIGHT && ui->width >= JOBS_FROM_WIDTH)
        draw_job_panel(ui, &ui->frame.jobs, ui->height / 9);

    int notices = MIN((int)ui->frame.scratch.count, has_extras);
    int shared = frame_lines_left(ui) - 1 - notices;
    int process_lines =
        1 + CLAMP((int)ui->table.rows.count, MIN(PROCESS_ROWS_PROMISED, shared / 2), shared / 2);
    int for_gpus = shared - MAX(process_lines, MIN(1 + PROCESS_ROWS_PROMISED, shared * 11 / 20));
    if (!draw_gpu_cards(ui, for_gpus)) {
        if (ui->height >= ROOMY_HEIGHT && ui->frame.page.count == 1) {
            draw_rule(ui, "GPUs", ui->snapshot->gpus.count);
            for_gpus--;
        }
        int below = frame_lines_left(ui) - 1 - gpu_panel_lines(ui, for_gpus);
        draw_gpu_panel(ui, for_gpus, ui->gpus.are_mixed || !share_lines(ui, below, notices).graphs);
    }

    Shares shares = share_lines(ui, frame_lines_left(ui) - 1, notices);
    if (shares.graphs)
        draw_overview_graphs(ui, shares.graphs);
    if (shares.jobs)
        draw_jobs(ui);
    draw_process_panel(ui, frame_lines_left(ui) - 1 - shares.notices);
    frame_skip_to(ui, ui->height - 1 - shares.notices);
    draw_notices(ui, shares.notices);
}

void draw_cluster(Ui *ui)
{
    draw_host(ui, 1);
    collect_notices(ui);
    int spare = frame_lines_left(ui) - 2 - (int)ui->cluster.rows.count;
    int most = ui->height >= SMALLEST_HEIGHT_WITH_HOST ? MAX(ui->height / 8, spare / 2) : 0;
    int notices = MIN((int)ui->frame.scratch.count, most);
    draw_cluster_panel(ui, frame_lines_left(ui) - 1 - notices);
    frame_skip_to(ui, ui->height - 1 - notices);
    draw_notices(ui, notices);
}
