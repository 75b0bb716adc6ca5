/* The overview's jobs: a line for each of the busiest, and then those that have ended. */
#include "model/jobs/jobs.h"
#include "view/table/jobs_table.h"
#include "view/table/process_table.h"
#include "view/text/cells.h"
#include "view/text/meter.h"
#include "view/tui/draw.h"

#include <limits.h>

enum {
    BAR_WIDTH = 16,
    MOST_GPUS_WIDTH = 16,
    MOST_NAME_WIDTH = 32
};

/* 0-3,6 */
static void add_gpus(Line *cell, const Ui *ui, const Snapshot *snapshot, const Job *job,
                     const Process *lead)
{
    const BusyOrder *order = &ui->table.order;
    uint64_t used = 0;
    bool fits = true;
    ARRAY_EACH (process, snapshot->processes) {
        bool is_member = snapshot == ui->snapshot ? busy_order_place(order, snapshot, process) ==
                                                        busy_order_place(order, snapshot, lead)
                                                  : process_is_in_job(process, job);
        if (!is_member || !process_uses_gpu(process))
            continue;
        int index = value_int(process->gpu);
        fits &= index >= 0 && index < 63;
        used |= fits ? UINT64_C(1) << index : 0;
    }
    for (int first = 0, end; fits && used >> first; first = end + 1) {
        for (end = first; used >> end & 1;)
            end++;
        if (end > first)
            line_printf(cell, STYLE_PLAIN, end > first + 1 ? "%s%d-%d" : "%s%d",
                        cell->width ? "," : "", first, end - 1);
        if (end == 63)
            break;
    }
    if (!fits || cell->width > MOST_GPUS_WIDTH) {
        line_clear(cell);
        line_printf(cell, STYLE_PLAIN, "×%d", value_int(job->gpu_count));
    }
}

static const Finding *warning_about(const Snapshot *snapshot, const Job *job)
{
    ARRAY_EACH (finding, snapshot->findings)
        if (finding_warns(finding) && value_same_text(finding->job_id, job->id))
            return finding;
    return NULL;
}

/* `gone_seconds` is unknown for a job that is running. */
static void add_job(Ui *ui, const Snapshot *snapshot, const Job *job, const Process *lead,
                    Value gone_seconds)
{
    Grid *grid = &ui->frame.grid;
    Value sm = value_known(gone_seconds) ? (Value){0} : job->sm_percent;
    line_add_clipped(grid_add_cell(grid), STYLE_PLAIN, job->id.text, MOST_NAME_WIDTH);
    line_add_clipped(grid_add_cell(grid), STYLE_PLAIN, value_text_or(job->user, "?"),
                     MOST_GPUS_WIDTH);
    add_gpus(grid_add_cell(grid), ui, snapshot, job, lead);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_COUNT, job->world_size);
    meter_bar(grid_add_cell(grid), STYLE_GOOD, value_or_nan(sm) / 100, BAR_WIDTH);
    cell_value(grid_add_cell(grid), STYLE_BOLD, UNIT_PERCENT, sm);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_BYTES, job->gpu_memory_bytes);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_SECONDS, job->run_seconds);

    Line *command = grid_add_cell(grid);
    const Finding *finding = warning_about(snapshot, job);
    if (value_known(gone_seconds))
        cell_ended(command, gone_seconds.number);
    if (finding)
        line_printf(command, finding_style(finding), "! %s  ",
                    unit_choice_name(UNIT_FINDING_KIND, value_int(finding->kind)));
    if (value_known(lead->job_name))
        line_printf(command, STYLE_BOLD, "%s  ", lead->job_name.text);
    cell_command(command, lead, ui->width / 2, NULL, 0);
}

static const Job *job_of(const Snapshot *snapshot, const Process *process)
{
    ARRAY_EACH (job, snapshot->jobs)
        if (process_is_in_job(process, job))
            return job;
    return NULL;
}

typedef struct {
    const Job *job;
    const Process *process;
    double gone_seconds;
} EndedJob;

typedef ARRAY(EndedJob) EndedJobs;

/* The latest first. A job of which a part is left has not ended. */
static EndedJobs list_ended_jobs(const Ui *ui, int most)
{
    const Leavers *leavers = ui_leavers(ui);
    EndedJobs jobs = {0};
    Index seen = {0};
    for (size_t i = 0; i < leavers->times.count && (int)jobs.count < most; i++) {
        const Process *process = &leavers->last_seen.processes.items[i];
        bool is_new = index_add(&seen, KEY(process_job_key(process)), 0);
        const Job *job = is_new ? job_of(&leavers->last_seen, process) : NULL;
        if (job && !job_of(ui->snapshot, process) && ui_lists(ui, process))
            ARRAY_ADD(jobs,
                      (EndedJob){job, process, ui->window.clock.now - leavers->times.items[i]});
    }
    index_free(&seen);
    return jobs;
}

void add_ended_job_titles(const Ui *ui, Page *page)
{
    EndedJobs jobs = list_ended_jobs(ui, INT_MAX);
    if (jobs.count)
        page_add(page);
    ARRAY_EACH (ended, jobs) {
        Line *line = page_add(page);
        cell_ended(line, ended->gone_seconds);
        cell_job_title(line, ended->job);
        line_restyle(line, STYLE_FAINT);
    }
    ARRAY_FREE(jobs);
}

void draw_job_panel(Ui *ui, Page *page, int most_lines)
{
    Grid *grid = &ui->frame.grid;
    grid_clear(grid);
    grid->gap = 2;
    grid_add_header(grid, (const char *[]){"<JOB", "<USER", "<GPUS", ">RANKS", "<", ">  SM",
                                           ">GPU-MEM", ">TIME", "<COMMAND", NULL});
    int running = 0;
    ARRAY_EACH (workload, ui->table.order.workloads) {
        bool may_show = running < most_lines - 1 && value_known(workload->lead->job_id);
        const Job *job = may_show ? job_of(ui->snapshot, workload->lead) : NULL;
        if (job)
            add_job(ui, ui->snapshot, job, workload->lead, (Value){0});
        running += job != NULL;
    }
    EndedJobs jobs = list_ended_jobs(ui, most_lines - 1 - running);
    ARRAY_EACH (ended, jobs)
        add_job(ui, &ui_leavers(ui)->last_seen, ended->job, ended->process,
                value_number(ended->gone_seconds));
    int count = running + (int)jobs.count;
    ARRAY_FREE(jobs);
    grid_measure(grid);

    Line whole = {0};
    for (int row = 0; count && row <= count; row++) {
        line_clear(&whole);
        grid_render_row(grid, (size_t)row, &whole);
        if (row > running)
            line_restyle(&whole, STYLE_FAINT);
        line_append_clipped(page_add(page), &whole, ui->width);
    }
    line_free(&whole);
}
