/* Several hosts: a line for all of them, a row for each, and their jobs where there is room. */
#include "base/format.h"
#include "view/table/jobs_table.h"
#include "view/text/cells.h"
#include "view/text/meter.h"
#include "view/tui/draw.h"
#include "view/tui/time_axis.h"

enum {
    MOST_GLYPHS = 16,
    LEAST_HISTORY_WIDTH = 100, /* of the screen */
    MOST_HISTORY = 40,
};

/* Over some GPUs. Unknown readings are left out. */
typedef struct {
    Value util, memory_used, memory_total, power;
    const Gpu *hottest_gpu;
    int util_count, busy_count, unknown_count;
} Load;

static Load load_of(const Snapshot *snapshot)
{
    Load load = {0};
    ARRAY_EACH (gpu, snapshot->gpus) {
        value_accumulate(&load.util, gpu->util_percent);
        load.util_count += value_known(gpu->util_percent);
        bool is_busy = value_or_nan(gpu->compute_process_count) > 0 ||
                       (gpu_lists_in_part(gpu) && gpu_count_computing(snapshot, gpu));
        load.busy_count += is_busy;
        load.unknown_count += !is_busy && !value_known(gpu->compute_process_count);
        value_accumulate(&load.memory_used, gpu->memory_used_bytes);
        if (value_known(gpu->memory_used_bytes))
            value_accumulate(&load.memory_total, gpu->memory_total_bytes);
        value_accumulate(&load.power, gpu->power_watts);
        if (!load.hottest_gpu || !value_known(load.hottest_gpu->temperature_celsius) ||
            value_or_nan(gpu->temperature_celsius) > load.hottest_gpu->temperature_celsius.number)
            load.hottest_gpu = gpu;
    }
    if (load.util_count)
        load.util.number /= load.util_count;
    return load;
}

static void add_power(Line *line, Value watts)
{
    if (value_or_nan(watts) >= 1000)
        line_printf(line, STYLE_PLAIN, "%skW", format_fixed(watts.number / 1000, 1).text);
    else
        cell_value(line, STYLE_PLAIN, UNIT_WATTS, watts);
}

void draw_cluster_title(Ui *ui, Line *line)
{
    size_t silent = 0;
    ARRAY_EACH (host, ui->cluster.hosts)
        silent += value_int(host->host.state) != HOST_OK;
    if (ui->snapshot->origin == ORIGIN_DEMO) {
        line_add(line, STYLE_INVERSE, " DEMO ");
        line_add(line, STYLE_PLAIN, " ");
    }
    line_printf(line, STYLE_BOLD, "%zu host%s", ui->cluster.hosts.count,
                text_plural(ui->cluster.hosts.count));
    if (silent)
        line_printf(line, STYLE_BAD, ", %zu silent", silent);
    if (!ui->snapshot->gpus.count)
        return;

    Load load = load_of(ui->snapshot);
    line_add(line, STYLE_FAINT, "  GPUs in use ");
    line_printf(line, STYLE_PLAIN, "%d/%zu", load.busy_count, ui->snapshot->gpus.count);
    if (load.unknown_count)
        line_printf(line, STYLE_WARNING, ", %d unknown", load.unknown_count);
    line_add(line, STYLE_FAINT, "  util ");
    cell_value(line, STYLE_PLAIN, UNIT_PERCENT, load.util);
    line_add(line, STYLE_FAINT, "  memory ");
    cell_part_of(line, STYLE_PLAIN, UNIT_BYTES, load.memory_used, load.memory_total);
    line_add(line, STYLE_PLAIN, "  ");
    add_power(line, load.power);
}

static void add_glyphs(Line *cell, const Snapshot *host)
{
    ARRAY_EACH (gpu, host->gpus) {
        if (host->gpus.count > MOST_GLYPHS && cell->width == MOST_GLYPHS - 1) {
            line_add(cell, STYLE_FAINT, "…");
            return;
        }
        bool is_broken =
            value_int(gpu->health) == HEALTH_FAULTY || value_int(gpu->state) == GPU_STALE;
        double util = value_or_nan(gpu->util_percent);
        line_add(cell,
                 is_broken  ? STYLE_BAD
                 : util > 0 ? STYLE_GOOD
                            : STYLE_FAINT,
                 is_broken                                                          ? "×"
                 : value_true(gpu->mig_enabled) && gpu_vendor(gpu) == VENDOR_NVIDIA ? "M"
                 : isnan(util)                                                      ? "?"
                               : meter_level(util / 100));
    }
}

/* Each user once, with one of their jobs. */
static void add_users(Line *cell, const Snapshot *host, int room)
{
    ARRAY(const char *) seen = {0};
    ARRAY_EACH (process, host->processes) {
        const char *user = value_text_or(process->user, "?");
        bool is_new = process_uses_gpu(process) && cell->width < room;
        ARRAY_EACH (earlier, seen)
            is_new = is_new && !text_equal(*earlier, user);
        if (!is_new || !ARRAY_ADD(seen, user))
            continue;
        line_add(cell, STYLE_PLAIN, cell->width ? ", " : "");
        line_add(cell, STYLE_BOLD, user);
        int jobs = 0;
        ARRAY_EACH (job, host->jobs)
            if (value_same_text(job->user, process->user) && !jobs++)
                line_printf(cell, STYLE_PLAIN, " %s", job->id.text);
        if (jobs > 1)
            line_printf(cell, STYLE_FAINT, " +%d", jobs - 1);
    }
    ARRAY_FREE(seen);
    bool hides_some = false;
    bool lists_in_part = false;
    ARRAY_EACH (gpu, host->gpus) {
        hides_some |= gpu_hides_processes(host, gpu);
        lists_in_part |= gpu_lists_in_part(gpu);
    }
    if (!cell->width)
        line_add(cell, STYLE_FAINT, hides_some ? "unavailable" : lists_in_part ? "none seen" : "-");
}

static int history_width(const Ui *ui)
{
    return ui->width < LEAST_HISTORY_WIDTH ? 0 : MIN((ui->width - 70) / 3, MOST_HISTORY);
}

static const Finding *first_warning(const Ui *ui, const Snapshot *host)
{
    ARRAY_EACH (finding, host->findings)
        if (finding_warns(finding) && !mutes_hide(&ui->mutes, finding))
            return finding;
    return NULL;
}

static void add_cells(Ui *ui, int position)
{
    const Snapshot *host = &ui->cluster.hosts.items[position];
    const Finding *finding = first_warning(ui, host);
    Grid *grid = &ui->frame.grid;
    Load load = load_of(host);
    Line *name = grid_add_cell(grid);
    line_add(name, finding ? finding_style(finding) : STYLE_PLAIN, finding ? "! " : "  ");
    line_add_clipped(name, STYLE_BOLD, value_text_or(host->host.name, "?"), MAX(ui->width / 3, 8));
    add_glyphs(grid_add_cell(grid), host);
    cell_value(grid_add_cell(grid), STYLE_BOLD, UNIT_PERCENT, load.util);
    if (history_width(ui))
        add_sparkline(grid_add_cell(grid), ui, &time_window_past(&ui->window, position)->history,
                      host->gpus, STYLE_GOOD, history_width(ui));
    cell_part_of(grid_add_cell(grid), STYLE_ACCENT, UNIT_BYTES, load.memory_used,
                 load.memory_total);
    cell_temperature(grid_add_cell(grid), load.hottest_gpu ? load.hottest_gpu : &(Gpu){0});
    add_power(grid_add_cell(grid), load.power);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_PERCENT, host->host.cpu_percent);
    add_users(grid_add_cell(grid), host, ui->width);
}

/* The reason takes the place of the readings. */
static void add_trouble(Ui *ui, Line *line, size_t row, int position)
{
    const Snapshot *host = &ui->cluster.hosts.items[position];
    Line retry = {0};
    if (value_int(host->host.state) == HOST_DOWN && !ui->window.is_back) {
        double seconds =
            ui->watch->source->methods->retry_seconds(ui->watch->source, (size_t)position);
        line_printf(&retry, STYLE_FAINT, seconds > 0 ? "  retry in %s" : "  retrying%.0s",
                    format_elapsed_in_words(MAX(seconds, 1)).text);
    }
    line_append(line, grid_cell(&ui->frame.grid, row, 0));
    line_pad(line, grid_column_start(&ui->frame.grid, 1));
    line_add_clipped(line, host->findings.count ? STYLE_BAD : STYLE_FAINT,
                     value_text_or(host->host.error, "?"),
                     MAX(ui->width - line->width - retry.width, 0));
    line_append(line, &retry);
    line_free(&retry);
}

static int most_gpus_first(const void *first, const void *second)
{
    const Job *a = *(const Job *const *)first;
    const Job *b = *(const Job *const *)second;
    int order = COMPARE(value_int(b->gpu_count), value_int(a->gpu_count));
    return order ? order : COMPARE(a, b);
}

static void draw_jobs(Ui *ui, int lines)
{
    if (lines < 3 || !ui->snapshot->jobs.count)
        return;
    page_add(&ui->frame.page);
    line_add(page_add(&ui->frame.page), STYLE_BOLD, "  JOBS");
    ui_add_hit(ui, 0, ui->width, HIT_KEY, 'J');
    ARRAY(const Job *) jobs = {0};
    ARRAY_EACH (job, ui->snapshot->jobs)
        ARRAY_ADD(jobs, job);
    ARRAY_SORT(jobs, most_gpus_first);
    for (size_t i = 0; i < MIN(jobs.count, (size_t)lines - 2); i++) {
        Line *line = page_add(&ui->frame.page);
        line_pad(line, 2);
        cell_job_title(line, jobs.items[i]);
        ui_add_hit(ui, 0, ui->width, HIT_KEY, 'J');
    }
    ARRAY_FREE(jobs);
}

void draw_cluster_panel(Ui *ui, int lines)
{
    int count = (int)ui->cluster.rows.count;
    ui->table.shown = MAX(lines - 1, 1);
    ui->cluster.scroll =
        scroll_to_show(ui->cluster.scroll, ui->cluster.cursor, ui->table.shown, count);
    int shown = MIN(ui->table.shown, count - ui->cluster.scroll);

    grid_clear(&ui->frame.grid);
    ui->frame.grid.gap = ui->width >= LEAST_HISTORY_WIDTH ? 2 : 1;
    char history[32];
    text_format(history, sizeof history, "<LAST %s",
                time_axis_format_span(time_window_span(&ui->window)).text);
    grid_add_header(&ui->frame.grid, (const char *[]){"<  HOST", "<GPUS", ">UTIL",
                                                      history_width(ui) ? history : NULL, NULL});
    grid_add_header(&ui->frame.grid,
                    (const char *[]){">    MEMORY", ">TEMP", "> POWER", "> CPU", "<USED BY", NULL});
    for (int i = 0; i < shown; i++)
        add_cells(ui, ui->cluster.rows.items[ui->cluster.scroll + i]);
    grid_measure(&ui->frame.grid);

    Line whole = {0};
    for (int row = 0; row <= shown; row++) {
        int place = ui->cluster.scroll + row - 1;
        int position = row ? ui->cluster.rows.items[place] : 0;
        line_clear(&whole);
        if (row && value_int(ui->cluster.hosts.items[position].host.state) != HOST_OK)
            add_trouble(ui, &whole, (size_t)row, position);
        else
            grid_render_row(&ui->frame.grid, (size_t)row, &whole);
        Line *line = page_add(&ui->frame.page);
        line_append_clipped(line, &whole, ui->width);
        line->highlighted = row && place == ui->cluster.cursor;
        if (row)
            ui_add_hit(ui, 0, ui->width, HIT_HOST, place);
    }
    line_free(&whole);
    if (count)
        draw_jobs(ui, lines - 1 - shown);
    else
        line_add(page_add(&ui->frame.page), STYLE_FAINT, "No host matches. Esc clears the search.");
}
