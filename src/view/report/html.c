#include "view/report/html.h"

#include "base/format.h"
#include "base/text.h"
#include "base/times.h"
#include "model/commands/command.h"
#include "view/report/account_table.h"
#include "view/report/figures.h"
#include "view/report/kernels_html.h"
#include "view/report/markup.h"
#include "view/report/phase_table.h"
#include "view/report/places.h"

enum {
    MOST_CHART_ROWS = 128
};

static void add_points(Buffer *out, const Chart *chart, size_t count)
{
    double scale = chart->unit == UNIT_BYTES ? MIB : 1;
    for (size_t i = 0; i < count; i++) {
        const Bucket *point = &chart->timeline->buckets[i];
        buffer_add_text(out, i ? "," : "");
        if (point->seconds > 0)
            buffer_printf(out, "%s/%s", format_fixed(point->mean / scale, 0).text,
                          format_fixed(point->high / scale, 0).text);
    }
}

static void add_chart(Buffer *out, const Summary *summary, Chart chart)
{
    size_t count = summary_bucket_count(summary);
    bool shows_peak = chart.unit == UNIT_BYTES;
    Worded headline =
        report_word(chart.unit, (shows_peak ? timeline_peak : timeline_mean)(chart.timeline));
    if (!(chart.top >= chart.timeline->peak) || chart.top <= 0)
        chart.top = MAX(chart.timeline->peak, 1);

    buffer_printf(out, "<figure><figcaption><span>%s", chart.title);
    if (chart.timeline->seconds > 0)
        buffer_printf(out, ", 0 to %s", report_word(chart.unit, value_number(chart.top)).text);
    buffer_printf(out, "</span><span>%s <b>%s</b></span></figcaption>",
                  shows_peak ? "peak" : "mean", headline.text);
    buffer_printf(out,
                  "<svg class=\"%s\" role=\"img\" aria-label=\"%s over time\" viewBox=\"0 0 %zu "
                  "%d\" preserveAspectRatio=\"none\" data-points=\"",
                  chart.class, chart.title, count, CHART_HEIGHT);
    add_points(out, &chart, count);
    buffer_add_text(out, "\">");
    markup_add_path(out, &chart, count, "class=\"area\"", EDGE_MEAN, EDGE_ZERO);
    markup_add_path(out, &chart, count, "class=\"range\"", EDGE_HIGH, EDGE_LOW);
    markup_add_path(out, &chart, count, "class=\"mean\"", EDGE_MEAN, EDGE_MEAN);
    buffer_printf(out, "<line y2=\"%d\"/></svg><div class=\"axis\">", CHART_HEIGHT);
    for (int half = 0; half <= 2; half++)
        markup_add_element(out, "span", report_moment(summary, summary->seconds * half / 2).text);
    buffer_add_text(out, "</div></figure>");
}

static void add_gpu_name(Buffer *out, const Summary *summary, const char *host, int gpu)
{
    if (summary->spans_hosts) {
        markup_add_text(out, host);
        buffer_add_char(out, ' ');
    }
    buffer_printf(out, "GPU %d", gpu);
}

static void add_gpu_row(Buffer *out, const Summary *summary, const GpuSummary *gpu)
{
    buffer_add_text(out, "<div class=\"row\"><div><h3>");
    add_gpu_name(out, summary, gpu->host, gpu->index);
    buffer_add_text(out, "</h3>");
    markup_add_element(out, "p class=\"faint\"", gpu->name);
    buffer_printf(out, "<small>Energy: %s%s</small></div>",
                  report_word(UNIT_JOULES, gpu->energy_joules).text,
                  gpu->shared          ? ", shared with others"
                  : gpu->may_be_shared ? ", perhaps shared with others"
                                       : "");
    add_chart(out, summary, (Chart){"Utilisation", "busy", UNIT_PERCENT, &gpu->util, 100});
    add_chart(out, summary,
              (Chart){"Memory", "memory", UNIT_BYTES, &gpu->memory,
                      value_or_nan(gpu->memory_total_bytes)});
    add_chart(
        out, summary,
        (Chart){"Power", "power", UNIT_WATTS, &gpu->power, value_or_nan(gpu->power_limit_watts)});
    buffer_add_text(out, "</div>\n");
}

static bool is_flagged(const Summary *summary, const ProcessSummary *process)
{
    ARRAY_EACH (finding, summary->findings)
        if (value_int(finding->pid) == process->key.pid && finding->severity != SEVERITY_NOTICE &&
            value_int(finding->gpu) == process->gpu_index &&
            text_equal(finding->host, process->host))
            return true;
    return false;
}

static void add_process_row(Buffer *out, const Summary *summary, const ProcessSummary *process)
{
    const GpuSummary *gpu = process->gpu;
    bool has_rank = value_known(process->rank);
    buffer_printf(out, "<div class=\"row%s\"><div><h3>%s %d</h3><p class=\"faint\">",
                  is_flagged(summary, process) ? " flagged" : "", has_rank ? "Rank" : "Process",
                  has_rank ? value_int(process->rank) : process->key.pid);
    add_gpu_name(out, summary, process->host, process->gpu_index);
    if (has_rank)
        buffer_printf(out, ", pid %d", process->key.pid);
    buffer_add_text(out, "</p>");
    Buffer command = {0};
    if (summary->subject.kind != SUBJECT_COMMAND && process->user[0])
        buffer_printf(&command, "%s: ", process->user);
    command_shorten(&command, summary_command_of(process), sizeof process->command, NULL, 0);
    markup_add_element(out, "small", buffer_text(&command));
    buffer_free(&command);
    buffer_add_text(out, "</div>");

    add_chart(out, summary, (Chart){"SM use", "busy", UNIT_PERCENT, &process->sm, 100});
    add_chart(out, summary,
              (Chart){"Memory", "memory", UNIT_BYTES, &process->memory,
                      value_or_nan(gpu->memory_total_bytes)});
    add_chart(out, summary,
              (Chart){"Its GPU's power", "power", UNIT_WATTS, &gpu->power,
                      value_or_nan(gpu->power_limit_watts)});
    buffer_add_text(out, "</div>\n");
}

static void end_rows(Buffer *out, size_t total)
{
    buffer_add_text(out, "</div>\n");
    markup_add_rest(out, total - MIN(total, MOST_CHART_ROWS));
}

static void add_timelines(Buffer *out, const Summary *summary)
{
    if (summary->gpus.count) {
        buffer_add_text(out, "<h2>GPUs</h2><div class=\"card\">\n");
        for (size_t i = 0; i < MIN(summary->gpus.count, MOST_CHART_ROWS); i++)
            add_gpu_row(out, summary, summary->gpus.items[i]);
        end_rows(out, summary->gpus.count);
    }
    if (summary->processes.count) {
        buffer_printf(out, "<h2>%s</h2><div class=\"card\">\n",
                      value_known(summary->processes.items[0]->rank) ? "Ranks and processes"
                                                                     : "Processes");
        for (size_t i = 0; i < MIN(summary->processes.count, MOST_CHART_ROWS); i++)
            add_process_row(out, summary, summary->processes.items[i]);
        end_rows(out, summary->processes.count);
    }
}

static void add_accounts(Buffer *out, const Summary *summary)
{
    size_t length_before = out->length;
    for (AccountKind kind = 0; kind < ACCOUNT_KIND_COUNT; kind++) {
        TextTable table = {0};
        if (!summary->accounts[kind].list.count)
            continue;
        account_table_fill(&table, summary, kind, SIZE_MAX);
        text_table_to_html(&table, out, account_table_heading(kind));
    }
    if (out->length > length_before)
        markup_add_element(out, "p class=\"faint\"", account_table_legend(summary));
}

static void add_phases(Buffer *out, const Summary *summary)
{
    TextTable table = {0};
    phase_table_fill(&table, summary, SIZE_MAX);
    text_table_to_html(&table, out, "Phases");
}

static void add_findings(Buffer *out, const Summary *summary)
{
    buffer_add_text(out, summary->findings.count
                             ? "<h2>Findings</h2><ul>\n"
                             : "<h2>Findings</h2><p class=\"faint\">None.</p><ul>");
    ARRAY_EACH (finding, summary->findings) {
        buffer_printf(out, "<li class=\"%s\">",
                      unit_choice_name(UNIT_SEVERITY, (int)finding->severity));
        markup_add_text(out, finding->message);
        buffer_add_text(out, "<small>");
        markup_add_text(out, finding->cure);
        buffer_add_text(out, "</small>");
        buffer_printf(out, "<small>%s, first reported at %s, and for %s in all</small>\n",
                      unit_choice_name(UNIT_FINDING_KIND, (int)finding->kind),
                      report_first_time(summary, finding->first_at).text,
                      report_word(UNIT_SECONDS, value_number(finding->seconds)).text);
    }
    buffer_add_text(out, "</ul>\n");
}

static void add_notice(Buffer *out, bool warns, const char *message, const char *detail)
{
    buffer_printf(out, "<ul class=\"lone\"><li class=\"%s\">", warns ? "warning" : "notice");
    markup_add_text(out, message);
    markup_add_element(out, "small", detail);
    buffer_add_text(out, "</ul>\n");
}

static void add_departure(Buffer *out, const Summary *summary)
{
    const Departure *departure = &summary->departure;
    if (departure->processes.count)
        add_notice(out, report_ended_badly(summary), departure->message, departure->memory_message);
}

static void add_place_table(Buffer *out, const PlaceTable *table)
{
    markup_add_element(out, "h2", table->title);
    markup_add_element(out, "p class=\"faint\"", table->remark);
    if (!table->row_count)
        return;
    buffer_add_text(out, "<div class=\"card\"><table class=\"places\"><tr>");
    for (const char *const *title = table->columns; *title; title++)
        markup_add_element(out, **title == '>' ? "th class=\"number\"" : "th", *title + 1);
    for (size_t row = 0; row < table->row_count; row++) {
        buffer_add_text(out, "\n<tr>");
        for (size_t column = 0; table->columns[column]; column++)
            markup_add_element(out, *table->columns[column] == '>' ? "td class=\"number\"" : "td",
                               table->cells[row][column]);
    }
    buffer_add_text(out, "</table></div>\n");
    markup_add_rest(out, table->left_out);
}

static void add_stacks(Buffer *out, const Summary *summary)
{
    const StackSummary *stacks = &summary->stacks;
    PlaceTable tables[MOST_PLACE_TABLES];
    size_t count = report_place_tables(stacks, report_ended_badly(summary), tables);
    for (size_t i = 0; i < count; i++)
        add_place_table(out, &tables[i]);
    if (stacks->unread_reason[0])
        add_notice(out, true, report_unread(stacks).text, stacks->unread_cure);
}

static void add_headline(Buffer *out, const Summary *summary)
{
    Buffer text = {0};
    report_add_title(&text, summary);
    markup_add_element(out, "title", buffer_text(&text));
    markup_add_element(out, "h1", buffer_text(&text));
    markup_add_element(out, "p class=\"faint\"", report_period(summary).text);
    if (report_ended_badly(summary))
        add_departure(out, summary);

    Figure figures[REPORT_MOST_FIGURES];
    size_t count = report_figures(summary, figures);
    buffer_add_text(out, "\n<dl>");
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "<div><dt>%s<dd><b>%s</b><small>%s</small></div>", figures[i].label,
                      figures[i].value, figures[i].remark);
    buffer_add_text(out, "</dl>\n");

    buffer_clear(&text);
    report_add_caveats(&text, summary);
    markup_add_element(out, "p class=\"faint\"", buffer_text(&text));
    buffer_free(&text);
}

void report_html_write(Buffer *out, const Summary *summary)
{
    bool is_machine = summary->subject.kind == SUBJECT_MACHINE;
    markup_begin_page(out);
    add_headline(out, summary);
    if (is_machine)
        add_accounts(out, summary);
    if (!report_ended_badly(summary))
        add_departure(out, summary);
    add_findings(out, summary);
    if (summary->phases.list.count)
        add_phases(out, summary);
    add_stacks(out, summary);
    kernels_html_write(out, &summary->kernels);
    add_timelines(out, summary);
    if (!is_machine)
        add_accounts(out, summary);
    buffer_printf(
        out,
        "<footer class=\"faint\">Made by warptop from %zu sample%s at an interval of "
        "%s s, so a briefer peak may have been missed. "
        "Lines are means, and the darker bands reach from the lowest sample to the "
        "highest.</footer>\n"
        "<div id=\"tip\" hidden data-bucket-seconds=\"%g\" data-start=\"%s\"></div>\n</html>\n",
        summary->samples, text_plural(summary->samples),
        format_decimal(summary->subject.interval, 3).text, summary->bucket_seconds,
        summary->start_time > 0 ? time_format_local("%FT%TZ", summary->start_time).text : "");
}
