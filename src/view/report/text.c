#include "view/report/text.h"

#include "base/format.h"
#include "model/commands/command.h"
#include "view/report/account_table.h"
#include "view/report/figures.h"
#include "view/report/phase_table.h"
#include "view/report/places.h"
#include "view/table/kernel_table.h"
#include "view/text/cells.h"
#include "view/text/grid.h"
#include "view/text/meter.h"

enum {
    SPARKLINE_WIDTH = 20,
    WIDE_PAGE = 110, /* columns */
    MOST_ROWS = 32,
    MOST_KERNELS_IN_BRIEF = 10
};

/* Use goes by its mean, and memory by its peak against the GPU's size. */
static void add_sparkline(Line *cell, const Summary *summary, const Timeline *timeline,
                          const GpuSummary *memory_of, int page_width)
{
    double top = memory_of ? MAX(value_or_nan(memory_of->memory_total_bytes), timeline->peak) : 100;
    size_t buckets = summary_bucket_count(summary);
    size_t width = MIN(buckets, page_width < WIDE_PAGE ? SPARKLINE_WIDTH / 2 : SPARKLINE_WIDTH);
    for (size_t x = 0; x < width; x++) {
        Bucket span = timeline_span(timeline, x * buckets / width, (x + 1) * buckets / width);
        double level = top > 0 ? (memory_of ? span.high : span.mean) / top : 0;
        line_add(cell, memory_of ? STYLE_ACCENT : STYLE_GOOD,
                 meter_level(span.seconds > 0 ? level : NAN));
    }
}

static void add_place(Grid *grid, const Summary *summary, const char *host, int gpu)
{
    Line *cell = grid_add_cell(grid);
    if (summary->spans_hosts)
        line_printf(cell, STYLE_PLAIN, "%s:", host);
    line_printf(cell, STYLE_PLAIN, "%d", gpu);
}

static void add_rest(Page *page, size_t total)
{
    if (total > MOST_ROWS)
        line_printf(page_add(page), STYLE_FAINT, "and %zu more, which the JSON has",
                    total - MOST_ROWS);
}

static void finish_table(Grid *grid, Page *page, size_t total, int width)
{
    page_add(page);
    grid_finish(grid, page, width);
    add_rest(page, total);
}

static void add_gpus(Page *page, const Summary *summary, int width)
{
    Grid grid = {.gap = 2};
    grid_add_header(&grid, (const char *[]){">GPU", ">UTIL", "<", ">PEAK-MEM", "<", ">POWER",
                                            ">ENERGY", "<NAME", NULL});
    for (size_t i = 0; i < MIN(summary->gpus.count, MOST_ROWS); i++) {
        const GpuSummary *gpu = summary->gpus.items[i];
        add_place(&grid, summary, gpu->host, gpu->index);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_PERCENT, timeline_mean(&gpu->util));
        add_sparkline(grid_add_cell(&grid), summary, &gpu->util, NULL, width);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_BYTES, timeline_peak(&gpu->memory));
        add_sparkline(grid_add_cell(&grid), summary, &gpu->memory, gpu, width);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_WATTS, timeline_mean(&gpu->power));
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_JOULES, gpu->energy_joules);
        line_add(grid_add_cell(&grid), STYLE_PLAIN, gpu->name);
    }
    finish_table(&grid, page, summary->gpus.count, width);
}

static void add_processes(Page *page, const Summary *summary, int width)
{
    Grid grid = {.gap = 2};
    Buffer command = {0};
    grid_add_header(&grid, (const char *[]){">RANK", ">GPU", ">PID", ">SM", "<", ">PEAK-MEM", "<",
                                            "<COMMAND", NULL});
    for (size_t i = 0; i < MIN(summary->processes.count, MOST_ROWS); i++) {
        const ProcessSummary *process = summary->processes.items[i];
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_ID, process->rank);
        add_place(&grid, summary, process->host, process->gpu_index);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_ID, value_number(process->key.pid));
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_PERCENT, timeline_mean(&process->sm));
        add_sparkline(grid_add_cell(&grid), summary, &process->sm, NULL, width);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_BYTES, timeline_peak(&process->memory));
        add_sparkline(grid_add_cell(&grid), summary, &process->memory, process->gpu, width);
        buffer_clear(&command);
        command_shorten(&command, summary_command_of(process), UNLIMITED_WIDTH, NULL, 0);
        line_add(grid_add_cell(&grid), STYLE_PLAIN, buffer_text(&command));
    }
    buffer_free(&command);
    finish_table(&grid, page, summary->processes.count, width);
}

static void add_text_table(Page *page, TextTable *table, size_t total, int width)
{
    page_add(page);
    text_table_to_page(table, page, width);
    add_rest(page, total);
}

static void add_accounts(Page *page, const Summary *summary, int width)
{
    size_t lines_before = page->count;
    for (AccountKind kind = 0; kind < ACCOUNT_KIND_COUNT; kind++) {
        if (!summary->accounts[kind].list.count)
            continue;
        TextTable table = {0};
        account_table_fill(&table, summary, kind, MOST_ROWS);
        add_text_table(page, &table, summary->accounts[kind].list.count, width);
    }
    if (page->count > lines_before)
        page_add_wrapped(page, page_add(page), STYLE_FAINT, account_table_legend(summary), 0,
                         MIN(width, WIDE_PAGE));
}

static void add_phases(Page *page, const Summary *summary, int width)
{
    TextTable table = {0};
    phase_table_fill(&table, summary, MOST_ROWS);
    add_text_table(page, &table, summary->phases.list.count, width);
}

static void add_notice(Page *page, bool warns, const char *message, const char *detail, int width)
{
    Finding shown = {.message = value_text(message),
                     .severity = value_number(warns ? SEVERITY_WARNING : SEVERITY_NOTICE),
                     .cure = value_text_if_any(detail, VALUE_NONE)};
    page_add_finding(page, &shown, CURES_ALL, width);
}

static void add_departure(Page *page, const Summary *summary, int width)
{
    const Departure *departure = &summary->departure;
    if (departure->processes.count)
        add_notice(page, report_ended_badly(summary), departure->message, departure->memory_message,
                   width);
}

static void add_place_table(Page *page, const PlaceTable *table, int width)
{
    page_add(page);
    page_add_wrapped(page, page_add(page), STYLE_BOLD, table->title, 0, width);
    if (table->remark[0])
        page_add_wrapped(page, page_add(page), STYLE_FAINT, table->remark, 0, width);
    Grid grid = {.gap = 2, .skips_header = !table->row_count};
    place_table_fill(table, &grid);
    grid_finish(&grid, page, width);
    if (table->left_out)
        line_printf(page_add(page), STYLE_FAINT, "and %zu more, which the JSON has",
                    table->left_out);
}

static void add_stacks(Page *page, const Summary *summary, int width)
{
    const StackSummary *stacks = &summary->stacks;
    PlaceTable tables[MOST_PLACE_TABLES];
    size_t count = report_place_tables(stacks, report_ended_badly(summary), tables);
    for (size_t i = 0; i < count; i++)
        add_place_table(page, &tables[i], width);
    if (stacks->unread_reason[0]) {
        page_add(page);
        add_notice(page, true, report_unread(stacks).text, stacks->unread_cure, width);
    }
}

static void add_kernels(Page *page, const Summary *summary, int width, bool brief)
{
    KernelReport report = kernel_report_make(&summary->kernels, (KernelSelection){0});
    if (report.processes.count) {
        page_add(page);
        Line *title = page_add(page);
        line_add(title, STYLE_BOLD, REPORT_KERNELS_TITLE "  ");
        if (report.has_trace)
            cell_kernel_title(title, &report, false, width - title->width);
        kernel_table_render(
            page, &report,
            (KernelLayout){width, brief ? MOST_KERNELS_IN_BRIEF : MOST_ROWS, MOST_ROWS});
    }
    kernel_report_free(&report);
}

static void add_headline(Page *page, const Summary *summary, int width)
{
    Buffer title = {0};
    report_add_title(&title, summary);
    Line *line = page_add(page);
    line_add(line, STYLE_FAINT, "warptop: ");
    line_add_clipped(line, STYLE_BOLD, buffer_text(&title), width - line->width);
    buffer_free(&title);
    if (report_ended_badly(summary))
        add_departure(page, summary, width);
    if (summary->start_time > 0)
        line_printf(page_add(page), STYLE_FAINT, "  %s", report_period(summary).text);

    Figure figures[REPORT_MOST_FIGURES];
    size_t count = report_figures(summary, figures);
    Grid grid = {.gap = 2};
    grid_add_column(&grid, ALIGN_LEFT, 0);
    grid_add_column(&grid, ALIGN_RIGHT, 0);
    grid_add_column(&grid, ALIGN_LEFT, 0);
    for (size_t i = 0; i < count; i++) {
        line_printf(grid_add_cell(&grid), STYLE_PLAIN, "  %s", figures[i].label);
        line_add(grid_add_cell(&grid), STYLE_BOLD, figures[i].value);
        line_add(grid_add_cell(&grid), STYLE_FAINT, figures[i].remark);
    }
    grid_finish(&grid, page, width);
}

static void add_notices(Page *page, const Summary *summary, int width)
{
    Buffer text = {0};
    for (size_t i = 0; i < MIN(summary->findings.count, MOST_ROWS); i++) {
        const FindingSummary *finding = &summary->findings.items[i];
        buffer_clear(&text);
        buffer_add_text(&text, finding->message);
        if (finding->kind != FINDING_GPU_UNUSED)
            buffer_printf(&text, " (first at %s)",
                          report_first_time(summary, finding->first_at).text);
        Finding shown = {.message = value_text(buffer_text(&text)),
                         .severity = value_number(finding->severity),
                         .cure = value_text_if_any(finding->cure, VALUE_NONE)};
        page_add_finding(page, &shown, CURES_OF_WARNINGS, width);
    }
    add_rest(page, summary->findings.count);
    buffer_clear(&text);
    report_add_caveats(&text, summary);
    for (char *rest = text.data, *sentence; rest && *(sentence = strsep(&rest, "\n"));)
        page_add_wrapped(page, page_add(page), STYLE_FAINT, sentence, 0, width);
    buffer_free(&text);
}

void report_text_render(Page *page, const Summary *summary, int width, bool brief)
{
    add_headline(page, summary, width);
    if (!report_ended_badly(summary))
        add_departure(page, summary, width);
    bool is_machine = summary->subject.kind == SUBJECT_MACHINE;
    size_t lines_before = page->count;
    if (is_machine)
        add_accounts(page, summary, width);
    if (page->count > lines_before && summary->findings.count)
        page_add(page);
    add_notices(page, summary, width);
    if (summary->phases.list.count)
        add_phases(page, summary, width);
    if (summary->gpus.count && !brief)
        add_gpus(page, summary, width);
    if (summary->processes.count)
        add_processes(page, summary, width);
    if (!is_machine)
        add_accounts(page, summary, width);
    add_stacks(page, summary, width);
    add_kernels(page, summary, width, brief);
}
