#include "view/report/kernels_html.h"

#include "model/kernels/short_names.h"
#include "view/report/figures.h"
#include "view/report/markup.h"
#include "view/table/kernel_table.h"
#include "view/text/cells.h"

enum {
    MOST_KERNELS = 50,
    MOST_BARS = 128,
    NAME_WIDTH = 80,
};

static Formatted percent(double share)
{
    Formatted result = {"?"};
    if (!isnan(share))
        text_format(result.text, sizeof result.text, "%s%%", format_fixed(100 * share, 1).text);
    return result;
}

static void add_kernel(Buffer *out, const KernelLine *kernel, const char *short_name)
{
    buffer_printf(out, "<tr><td>%s<td>%s<td>%s<td>%s<td>%s<td>", percent(kernel->share).text,
                  format_kernel_time(kernel->seconds).text, format_launches(kernel->count).text,
                  format_launches(kernel->launches_per_second).text,
                  format_kernel_time(kernel->seconds / kernel->count).text);
    if (text_equal(short_name, kernel->name)) {
        markup_add_text(out, short_name);
    } else {
        buffer_add_text(out, "<details>");
        markup_add_element(out, "summary", short_name);
        markup_add_element(out, "small", kernel->name);
        buffer_add_text(out, "</details>");
    }
    buffer_add_char(out, '\n');
}

static void add_kernels(Buffer *out, const KernelReport *report)
{
    const char *names[MOST_KERNELS];
    const char *short_names[MOST_KERNELS];
    size_t count = MIN(report->kernels.count, MOST_KERNELS);
    if (!count)
        return;
    Arena texts = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = report->kernels.items[i].name;
    kernel_names_shorten(names, count, NAME_WIDTH, &texts, short_names);

    buffer_add_text(out, "<div class=\"card wide\"><table class=\"kernels\"><tr><th>Share<th>Time"
                         "<th>Runs<th>Runs/s<th>Mean<th>Kernel\n");
    for (size_t i = 0; i < count; i++)
        add_kernel(out, &report->kernels.items[i], short_names[i]);
    buffer_add_text(out, "</table></div>\n");
    markup_add_rest(out, report->kernels.count - count);
    arena_free(&texts);
}

static void add_title(Buffer *out, const KernelReport *report, const TraceLine *line)
{
    const TracedProcess *process = line->process;
    if (process->folded_count)
        buffer_printf(out, "%zu that ended early", process->folded_count);
    else if (value_known(process->rank))
        buffer_printf(out, "Rank %d", value_int(process->rank));
    else if (value_known(process->pid))
        buffer_printf(out, "Process %d", value_int(process->pid));
    else
        markup_add_text(out, process->name);
    buffer_add_text(out, " <small>");
    markup_add_text(out, report->spans_hosts ? process->host : "");
    if (value_known(line->gpu))
        buffer_printf(out, " GPU %d", value_int(line->gpu));
    if (trace_line_is_silent(report, line))
        buffer_printf(out, ", then silent for %s",
                      format_elapsed_in_words(line->age_seconds.number).text);
    buffer_add_text(out, "</small>");
}

static void add_copied(Buffer *out, double bytes, double pageable)
{
    buffer_printf(out, "<td>%s", format_bytes_in_words(bytes).text);
    if (bytes > 0)
        buffer_printf(out, " <small>%s%% pageable</small>",
                      format_fixed(100 * pageable / bytes, 0).text);
}

static void add_bar(Buffer *out, const KernelReport *report, const TraceLine *line)
{
    const KernelTotals *totals = &line->totals;
    buffer_add_text(out, "<tr><td>");
    add_title(out, report, line);
    buffer_add_text(out, "<td><div class=\"bar\">");
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        if (kernel_totals_share(totals, part) > 0)
            buffer_printf(out, "<i class=\"%s\" style=\"width:%s\"></i>", time_part_name(part),
                          percent(kernel_totals_share(totals, part)).text);
    buffer_add_text(out, "</div>");
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        buffer_printf(out, "<td>%s%s", part == TIME_IDLE && line->may_lack_work ? "&le;" : "",
                      percent(kernel_totals_share(totals, part)).text);
    add_copied(out, totals->to_device_bytes, totals->pageable_to_device_bytes);
    add_copied(out, totals->to_host_bytes, totals->pageable_to_host_bytes);
    buffer_add_char(out, '\n');
}

static void add_bars(Buffer *out, const KernelReport *report)
{
    size_t count = MIN(report->traces.count, MOST_BARS);
    if (!count)
        return;
    buffer_add_text(out, "<div class=\"card wide\"><table class=\"bars\"><tr><th><th>");
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        buffer_printf(out, "<th><i class=\"%s\"></i> %s", time_part_name(part),
                      time_part_name(part));
    buffer_add_text(out, "<th>to the GPU<th>to the host\n");
    for (size_t i = 0; i < count; i++)
        add_bar(out, report, &report->traces.items[i]);
    buffer_add_text(out, "</table></div>\n<p class=\"faint\">Communication and copies count here "
                         "only where no compute hides them.</p>\n");
    markup_add_rest(out, report->traces.count - count);
}

static void add_notes(Buffer *out, const KernelReport *report)
{
    Page page = {0};
    Buffer text = {0};
    if (report->totals.traced_seconds > 0)
        cell_kernel_time(page_add(&page), report, false);
    kernel_table_add_notes(&page, report, UNLIMITED_WIDTH);
    for (size_t i = 0; i < page.count; i++) {
        size_t cursor = 0;
        Style style = STYLE_PLAIN;
        buffer_clear(&text);
        for (Span run; line_next_run(&page.lines.items[i], &cursor, &style, &run);)
            buffer_add(&text, run.start, run.length);
        markup_add_element(out, style == STYLE_FAINT ? "p class=\"faint\"" : "p class=\"warns\"",
                           buffer_text(&text));
    }
    buffer_free(&text);
    page_free(&page);
}

void kernels_html_write(Buffer *out, const KernelProfile *profile)
{
    KernelReport report = kernel_report_make(profile, (KernelSelection){0});
    if (report.processes.count)
        markup_add_element(out, "h2", REPORT_KERNELS_TITLE);
    add_notes(out, &report);
    add_bars(out, &report);
    add_kernels(out, &report);
    kernel_report_free(&report);
}
