#include "view/table/kernel_table.h"

#include "base/numbers.h"

enum {
    MOST_FAULTS = 4,
    INDENT = 2
};

/* CUDA is asked for its records more often than this. */
#define USUAL_AGE_SECONDS 2.5

/* The share of its traced time by which a process may outlast its work, without a note. */
#define USUAL_WIND_DOWN 0.1

static void add_note(Page *page, Style style, Buffer *text, int width)
{
    Line *line = page_add(page);
    line_add(line, style, style == STYLE_FAINT ? "note: " : "! ");
    page_add_wrapped(page, line, style, buffer_text(text), line->width, width);
    buffer_free(text);
}

static void add_losses(Page *page, const KernelReport *report, int width)
{
    Buffer text = {0};
    if (report->dropped_count > 0) {
        buffer_printf(&text,
                      "%.0f record%s dropped, so kernel time is at least what is shown, and idle "
                      "time at most",
                      report->dropped_count, report->dropped_count == 1 ? " was" : "s were");
        add_note(page, STYLE_WARNING, &text, width);
    }
    if (report->late_count > 0) {
        buffer_printf(&text,
                      "%.0f record%s came too late for the bars, which may overstate idle time",
                      report->late_count, report->late_count == 1 ? "" : "s");
        add_note(page, STYLE_FAINT, &text, width);
    }
}

static void add_silence(Page *page, const KernelReport *report, int width)
{
    Buffer text = {0};
    bool is_running = false;
    ARRAY_EACH (process, report->processes)
        is_running |= !(*process)->has_ended && !(*process)->fault[0];
    if (value_or_nan(report->age_seconds) > USUAL_AGE_SECONDS)
        buffer_printf(&text, "%s last reported %s ago",
                      report->processes.count > 1 ? "the quietest process" : "the process",
                      format_elapsed_in_words(report->age_seconds.number).text);
    else if (report->has_trace && !report->traces.count && report->dropped_count == 0)
        buffer_add_text(&text,
                        is_running ? "no work has been reported yet" : "no work was reported");
    if (!text.length)
        return;
    buffer_add_text(&text, "; CUDA reports a kernel only when it ends");
    add_note(page, STYLE_FAINT, &text, width);
}

/* A profiler that takes CUPTI over can leave no other sign. */
static void add_final_silence(Page *page, const KernelReport *report, int width)
{
    double longest = 0;
    ARRAY_EACH (trace, report->traces) {
        double age = value_or_nan(trace->process->age_seconds);
        if (trace->process->has_ended && age > USUAL_WIND_DOWN * report->seconds)
            longest = MAX(longest, age);
    }
    if (longest <= USUAL_AGE_SECONDS)
        return;
    Buffer text = {0};
    buffer_printf(&text,
                  "%s process reported nothing in its last %s, which the figures leave out: it was "
                  "idle, a kernel never ended, or another profiler took CUPTI",
                  report->processes.count > 1 ? "a" : "the", format_elapsed_in_words(longest).text);
    add_note(page, STYLE_FAINT, &text, width);
}

static void add_omissions(Page *page, const KernelReport *report, int width)
{
    size_t count = 0;
    ARRAY_EACH (process, report->processes)
        count += (*process)->devices.count > 0;
    ARRAY_EACH (trace, report->traces)
        count -= trace == report->traces.items || trace[-1].process != trace->process;
    if (!count)
        return;
    Buffer text = {0};
    buffer_printf(&text, "%zu process%s no recent figures, and %s left out", count,
                  count == 1 ? " has" : "es have", count == 1 ? "is" : "are");
    add_note(page, STYLE_FAINT, &text, width);
}

/* Names those that have the same fault as the first. */
static void word_sufferers(Buffer *text, const KernelReport *report, const TracedProcess *first)
{
    Numbers ranks = {0};
    size_t count = 0;
    ARRAY_EACH (entry, report->faulty) {
        if (!text_equal((*entry)->fault, first->fault))
            continue;
        count++;
        if (value_known((*entry)->rank) && text_equal((*entry)->job, first->job))
            ARRAY_ADD(ranks, value_int((*entry)->rank));
    }
    numbers_settle(&ranks);
    if (ranks.count == count)
        numbers_word(text, "rank", &ranks);
    else if (count > 1)
        buffer_printf(text, "%zu processes", count);
    else if (value_known(first->pid))
        buffer_printf(text, "pid %d%s%s", value_int(first->pid), report->spans_hosts ? " on " : "",
                      report->spans_hosts ? first->host : "");
    if (text->length)
        buffer_add_text(text, ": ");
    ARRAY_FREE(ranks);
}

static void add_fault(Page *page, const KernelReport *report, const TracedProcess *first, int width)
{
    Buffer text = {0};
    word_sufferers(&text, report, first);
    buffer_add_text(&text, first->fault);
    add_note(page, STYLE_WARNING, &text, width);
    if (!first->cure[0])
        return;
    Line *line = page_add(page);
    line_pad(line, INDENT);
    page_add_wrapped(page, line, STYLE_FAINT, first->cure, INDENT, width);
}

static void add_faults(Page *page, const KernelReport *report, int width)
{
    Index seen = {0};
    size_t count = 0;
    ARRAY_EACH (process, report->faulty)
        if (index_add(&seen, KEY(key_text((*process)->fault)), 0) && count++ < MOST_FAULTS)
            add_fault(page, report, *process, width);
    if (count > MOST_FAULTS)
        line_printf(page_add(page), STYLE_FAINT, "  and %zu more, which --json lists",
                    count - MOST_FAULTS);
    index_free(&seen);
}

void kernel_table_add_notes(Page *page, const KernelReport *report, int width)
{
    add_losses(page, report, width);
    add_silence(page, report, width);
    add_final_silence(page, report, width);
    add_omissions(page, report, width);
    add_faults(page, report, width);
}

static void cell_subject(Line *line, const KernelReport *report)
{
    const TracedProcess *first = report->processes.items[0];
    size_t count = 0;
    bool is_one_job = first->job[0];
    ARRAY_EACH (process, report->processes) {
        count += MAX((*process)->folded_count, 1);
        is_one_job &= text_equal((*process)->job, first->job);
    }
    if (is_one_job)
        line_printf(line, STYLE_BOLD, "%s  ", first->job);
    Style style = is_one_job ? STYLE_PLAIN : STYLE_BOLD;
    if (count > 1)
        line_printf(line, style, "%zu processes  ", count);
    else if (value_known(first->rank))
        line_printf(line, style, "rank %d  ", value_int(first->rank));
    else if (value_known(first->pid))
        line_printf(line, style, "pid %d%s%s  ", value_int(first->pid), is_one_job ? "" : " ",
                    is_one_job ? "" : first->name);
}

void cell_kernel_title(Line *line, const KernelReport *report, bool is_recent, int width)
{
    Line title = {0};
    cell_subject(&title, report);
    double share = kernel_totals_share(&report->totals, TIME_COMPUTE) +
                   kernel_totals_share(&report->totals, TIME_COMMUNICATION);
    if (!isnan(share)) {
        Formatted seconds = report->seconds < 1 ? format_kernel_time(report->seconds)
                                                : format_elapsed_in_words(report->seconds);
        line_add(&title, STYLE_FAINT, "kernel time ");
        line_printf(&title, STYLE_PLAIN, "%s%%", format_fixed(100 * share, 0).text);
        line_printf(&title, STYLE_FAINT, " of %s %s traced", is_recent ? "the last" : "all",
                    seconds.text);
    }
    line_append_clipped(line, &title, width);
    line_free(&title);
}

void page_add_no_trace(Page *page, const char *reason, int width)
{
    page_add_wrapped(page, page_add(page), STYLE_PLAIN, reason, 0, width);
    page_add_wrapped(page, page_add(page), STYLE_ACCENT,
                     "To trace a command, start it with: warptop run --kernels -- CMD", 0, width);
}
