#include "view/table/kernel_table.h"

#include "view/text/cells.h"
#include "view/text/grid.h"

enum {
    DETAIL_FROM_WIDTH = 100,
    LEAST_BAR_WIDTH = 8,
    MOST_BAR_WIDTH = 60,
};

/* The glyphs step down in height, so that the parts can be told apart without colour. */
static const struct {
    const char *glyph, *title;
    Style style;
} parts[TIME_PART_COUNT] = {
    [TIME_COMPUTE] = {"▇", ">COMPUTE", STYLE_GOOD},
    [TIME_COMMUNICATION] = {"▅", ">COMM", STYLE_ACCENT},
    [TIME_COPIES] = {"▃", ">COPY", STYLE_WARNING},
    [TIME_IDLE] = {"·", ">IDLE", STYLE_FAINT},
};

typedef struct {
    const TraceLine *trace;
    double distance; /* of its shares from those of the whole, and 1 more if it is silent */
} Row;

typedef ARRAY(Row) Rows;

typedef struct {
    bool has_rank, has_pid, has_name, has_host, has_silence;
} Columns;

static int farthest_first(const void *first, const void *second)
{
    const Row *a = first;
    const Row *b = second;
    return a->distance != b->distance ? COMPARE(b->distance, a->distance)
                                      : COMPARE(a->trace, b->trace);
}

static int in_report_order(const void *first, const void *second)
{
    return COMPARE(((const Row *)first)->trace, ((const Row *)second)->trace);
}

static Rows choose_rows(const KernelReport *report, size_t most)
{
    Rows rows = {0};
    ARRAY_EACH (trace, report->traces) {
        double distance = trace_line_is_silent(report, trace);
        for (TimePart part = 0; part < TIME_PART_COUNT; part++)
            distance += fabs(kernel_totals_share(&trace->totals, part) -
                             kernel_totals_share(&report->totals, part));
        ARRAY_ADD(rows, (Row){trace, isnan(distance) ? 0 : distance});
    }
    if (rows.count && rows.count - 1 > most) {
        ARRAY_SORT(rows, farthest_first);
        rows.count = most;
        ARRAY_SORT(rows, in_report_order);
    }
    return rows;
}

static Columns choose_columns(const KernelReport *report, int width)
{
    bool lacks_rank = false;
    Columns columns = {.has_host = report->spans_hosts};
    ARRAY_EACH (trace, report->traces) {
        *(value_known(trace->process->rank) ? &columns.has_rank : &lacks_rank) = true;
        columns.has_silence |= trace_line_is_silent(report, trace);
    }
    columns.has_pid = lacks_rank || width >= DETAIL_FROM_WIDTH;
    columns.has_name = lacks_rank && width >= DETAIL_FROM_WIDTH;
    return columns;
}

/* Returns the number of the bar's column. */
static size_t add_header(Grid *grid, Columns columns)
{
    if (columns.has_rank)
        grid_add_header(grid, (const char *[]){">RANK", NULL});
    if (columns.has_pid)
        grid_add_header(grid, (const char *[]){">PID", NULL});
    if (columns.has_name)
        grid_add_header(grid, (const char *[]){"<NAME", NULL});
    grid_add_header(grid, (const char *[]){">GPU", NULL});
    if (columns.has_silence)
        grid_add_header(grid, (const char *[]){">SILENT", NULL});
    grid_add_header(grid, (const char *[]){"<", NULL});
    size_t bar = grid->columns.count - 1;
    TABLE_EACH (part, parts)
        grid_add_header(grid, (const char *[]){part->title, NULL});
    grid_add_header(grid, (const char *[]){"> TO-GPU", ">TO-HOST", ">PAGEABLE", NULL});
    return bar;
}

static void add_identity(Grid *grid, const TraceLine *trace, Columns columns)
{
    const TracedProcess *process = trace->process;
    if (columns.has_rank)
        cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_ID, process->rank);
    if (columns.has_pid && process->folded_count)
        line_printf(grid_add_cell(grid), STYLE_FAINT, "%zu ended", process->folded_count);
    else if (columns.has_pid)
        cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_ID, process->pid);
    if (columns.has_name)
        line_add(grid_add_cell(grid), STYLE_PLAIN, process->name);
    Line *place = grid_add_cell(grid);
    if (columns.has_host && process->host[0])
        line_printf(place, STYLE_PLAIN, "%s:", process->host);
    cell_value(place, STYLE_PLAIN, UNIT_ID, trace->gpu);
}

static void cell_share(Line *line, const KernelTotals *totals, TimePart part, bool may_lack_work)
{
    double share = kernel_totals_share(totals, part);
    if (part == TIME_IDLE && may_lack_work && !isnan(share))
        line_add(line, STYLE_PLAIN, "<=");
    cell_value(line, STYLE_PLAIN, UNIT_PERCENT, value_unless_nan(100 * share, VALUE_STALE));
}

static void add_figures(Grid *grid, const TraceLine *trace)
{
    const KernelTotals *totals = &trace->totals;
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        cell_share(grid_add_cell(grid), totals, part, trace->may_lack_work);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_BYTES, value_number(totals->to_device_bytes));
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_BYTES, value_number(totals->to_host_bytes));
    double pageable = kernel_totals_pageable_share(totals);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_PERCENT,
               value_unless_nan(100 * pageable, VALUE_NONE));
}

static void cell_bar(Line *line, const KernelTotals *totals, int width)
{
    double reached = 0;
    for (TimePart part = 0; part < TIME_PART_COUNT; part++) {
        reached += kernel_totals_share(totals, part);
        if (!isnan(reached))
            line_repeat(line, parts[part].style, parts[part].glyph,
                        (int)(reached * width + 0.5) - line->width);
    }
}

static void add_legend(Page *page, const KernelReport *report, int width)
{
    Line legend = {0};
    for (TimePart part = 0; part < TIME_PART_COUNT; part++) {
        line_add(&legend, parts[part].style, parts[part].glyph);
        line_printf(&legend, STYLE_FAINT, " %s ", time_part_name(part));
        cell_share(&legend, &report->totals, part, report->may_lack_work);
        line_add(&legend, STYLE_PLAIN, part + 1 < TIME_PART_COUNT ? "   " : "");
    }
    line_append_clipped(page_add(page), &legend, width);
    line_free(&legend);
}

void kernel_table_add_ranks(Page *page, const KernelReport *report, KernelLayout layout)
{
    if (!report->traces.count)
        return;
    Rows rows = choose_rows(report, layout.most_ranks);
    Columns columns = choose_columns(report, layout.width);
    Grid grid = {.gap = layout.width >= DETAIL_FROM_WIDTH ? 2 : 1};
    size_t bar = add_header(&grid, columns);
    ARRAY_EACH (row, rows) {
        add_identity(&grid, row->trace, columns);
        if (columns.has_silence)
            line_add(grid_add_cell(&grid), STYLE_PLAIN,
                     trace_line_is_silent(report, row->trace)
                         ? format_elapsed_in_words(row->trace->age_seconds.number).text
                         : "");
        grid_add_cell(&grid);
        add_figures(&grid, row->trace);
    }

    grid_measure(&grid);
    int room = layout.width + grid.gap - grid_column_start(&grid, grid.columns.count);
    for (size_t i = 0; i < rows.count; i++)
        cell_bar(grid_cell(&grid, i + 1, bar), &rows.items[i].trace->totals,
                 CLAMP(room, LEAST_BAR_WIDTH, MOST_BAR_WIDTH));
    if (rows.count)
        grid_finish(&grid, page, layout.width);
    grid_free(&grid);
    if (rows.count && rows.count < report->traces.count)
        line_printf(page_add(page), STYLE_FAINT, "and %zu more, nearer to these shares of all:",
                    report->traces.count - rows.count);
    add_legend(page, report, layout.width);
    ARRAY_FREE(rows);
}
