/* Puts a frame together, from the screen on show and the footer. */
#include "model/jobs/jobs.h"
#include "os/clock.h"
#include "view/table/jobs_table.h"
#include "view/text/cells.h"
#include "view/tui/draw.h"
#include "view/tui/kernel_screen.h"
#include "view/tui/why_screen.h"

int frame_lines_left(const Ui *ui)
{
    return ui->height - (int)ui->frame.page.count;
}

void frame_skip_to(Ui *ui, int y)
{
    while ((int)ui->frame.page.count < y)
        page_add(&ui->frame.page);
}

static void draw_kernels(Ui *ui)
{
    draw_host(ui, 1);
    kernel_screen_draw(ui, frame_lines_left(ui) - 1);
}

static void draw_findings(const Ui *ui, Page *page)
{
    line_add(page_add(page), STYLE_BOLD, "Findings");
    const Snapshot *whole = time_window_snapshot(&ui->window, ui->cluster.open);
    if (!whole->findings.count)
        line_add(page_add(page), STYLE_FAINT, "Nothing looks wrong.");
    page_add_findings(page, ui->snapshot, CURES_ALL, ui->width);
    page_add_caveats(page, ui->snapshot, ui->width);
    ARRAY_EACH (finding, whole->findings) {
        if (!mutes_hide(&ui->mutes, finding))
            continue;
        Line *line = page_add(page);
        line_add(line, STYLE_FAINT, "muted: ");
        page_add_wrapped(page, line, STYLE_FAINT, value_text_or(finding->message, ""), line->width,
                         ui->width);
    }
}

static void draw_jobs(const Ui *ui, Page *page)
{
    Snapshot listed = *ui->snapshot;
    bool is_narrowed = ui->cluster.open != ALL_HOSTS && ui_filters_rows(ui);
    if (is_narrowed) {
        listed.processes = (ProcessList){0};
        listed.jobs = (JobList){0};
        ARRAY_EACH (process, ui->snapshot->processes)
            if (ui_lists(ui, process))
                ARRAY_ADD(listed.processes, *process);
        jobs_derive(&listed);
    }
    if (is_narrowed && !listed.processes.count)
        line_add(page_add(page), STYLE_FAINT, "No process matches.");
    else
        jobs_table_render(page, &listed, ui->width + ui->page.side_scroll);
    if (is_narrowed) {
        ARRAY_FREE(listed.processes);
        ARRAY_FREE(listed.jobs);
    }
    add_ended_job_titles(ui, page);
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
    ui->table.shown = MAX(frame_lines_left(ui) - 1, 1);
    ui->page.scroll = CLAMP(ui->page.scroll, 0, (int)page->count - ui->table.shown);
    ui->page.side_scroll = CLAMP(ui->page.side_scroll, 0, widest - ui->width);
    for (size_t i = (size_t)ui->page.scroll; i < page->count && frame_lines_left(ui) > 1; i++)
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
    frame_skip_to(ui, footer_y);
    draw_footer(ui);
    if (ui->menu.title)
        draw_menu(ui);
    trim(ui);
}
