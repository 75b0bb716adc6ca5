/* The overview's process table. */
#include "view/table/process_table.h"
#include "view/text/cells.h"
#include "view/tui/draw.h"

static const char *why_empty(const Ui *ui)
{
    if (ui_filters_rows(ui))
        return "No process matches. Esc clears the search and the filters.";
    ARRAY_EACH (gpu, ui->snapshot->gpus)
        if (gpu_hides_processes(ui->snapshot, gpu))
            return "No process is known: some GPUs' lists are unavailable.";
    ARRAY_EACH (gpu, ui->snapshot->gpus)
        if (gpu_lists_in_part(gpu))
            return "No process is known: some GPUs' lists are partial.";
    if (filter_narrows_processes(&ui->watch->filter))
        return "No process matches the command line's filters.";
    return ui->snapshot->gpus.count ? "No process is using a GPU." : "No process is known.";
}

static void add_row(Ui *ui, Line *whole, size_t row, bool tagged, bool is_dimmed)
{
    line_clear(whole);
    grid_render_row(&ui->frame.grid, row, whole);
    if (is_dimmed)
        line_restyle(whole, STYLE_FAINT);
    Line *line = page_add(&ui->frame.page);
    if (ui->table.tagged.count)
        line_add(line, STYLE_WARNING, tagged ? "*" : " ");

    int room = ui->width - line->width;
    bool cut = whole->width - ui->page.side_scroll > room;
    line_append_part(line, whole, ui->page.side_scroll, room - cut);
    if (cut)
        line_add(line, STYLE_FAINT, "…");
}

static void add_column_hits(Ui *ui)
{
    int shift = (ui->table.tagged.count > 0) - ui->page.side_scroll;
    for (size_t i = 0; i < ui->table.columns.count; i++)
        ui_add_hit(ui, shift + grid_column_start(&ui->frame.grid, i),
                   shift + grid_column_start(&ui->frame.grid, i + 1), HIT_COLUMN,
                   (int)(ui->table.columns.items[i] - process_scope.metrics));
}

void draw_process_panel(Ui *ui, int lines)
{
    if (lines < 1)
        return;
    bool has_header = lines > 1;
    int count = (int)ui->table.rows.count;
    ui->table.shown = lines - has_header;
    ui->table.scroll = scroll_to_show(ui->table.scroll, ui->table.cursor, ui->table.shown, count);

    ui->table.columns = ui_columns(ui);
    ProcessTable table = {
        .snapshot = ui->snapshot,
        .rows = &ui->table.rows,
        .first = (size_t)ui->table.scroll,
        .count = (size_t)MIN(ui->table.shown, count - ui->table.scroll),
        .columns = &ui->table.columns,
        .marked = &ui->preferences.sort,
        .width = ui->page.side_scroll ? UNLIMITED_WIDTH : ui->width - (ui->table.tagged.count > 0),
        .full_commands = ui->preferences.full_commands,
    };
    grid_clear(&ui->frame.grid);
    ui->frame.grid.gap = ui->width >= 120 ? 2 : 1;
    process_table_fill(&table, &ui->frame.grid);
    int widest = grid_column_start(&ui->frame.grid, ui->table.columns.count);
    ui->page.side_scroll = CLAMP(ui->page.side_scroll, 0, MAX(widest - ui->width, 1));

    Line whole = {0};
    if (has_header) {
        add_row(ui, &whole, 0, false, false);
        add_column_hits(ui);
    }
    for (size_t i = 0; i < table.count; i++) {
        int position = ui->table.scroll + (int)i;
        const Row *row = &ui->table.rows.items[position];
        bool has_ended = value_known(row->gone_seconds);
        add_row(ui, &whole, i + 1, ui_is_tagged(ui, &row->process), has_ended);
        ui->frame.page.lines.items[ui->frame.page.count - 1].highlighted =
            position == ui->table.cursor && !ui->gpus.focused &&
            (!has_ended || ui->table.selected.pid);
        ui_add_hit(ui, 0, ui->width, HIT_ROW, position);
    }
    line_free(&whole);
    if (count == (int)ui->table.ended_count && count < ui->table.shown)
        line_add(page_add(&ui->frame.page), STYLE_FAINT, why_empty(ui));
}
