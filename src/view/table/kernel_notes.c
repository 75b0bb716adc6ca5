#include "view/table/kernel_table.h"

#include "base/numbers.h"

enum {
    MOST_FAULTS = 4,
    INDENT = 2
};

typedef ARRAY(const TracedProcess *) Processes;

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

/* Begins a note with whom it is about. There is at least one. */
static void word_processes(Buffer *text, const KernelReport *report, const Processes *processes)
{
    const TracedProcess *first = processes->items[0];
    Numbers ranks = {0};
    ARRAY_EACH (entry, *processes)
        if (value_known((*entry)->rank) && text_equal((*entry)->job, first->job))
            ARRAY_ADD(ranks, value_int((*entry)->rank));
    numbers_settle(&ranks);
    if (ranks.count == processes->count)
        numbers_word(text, "rank", &ranks);
    else if (processes->count > 1)
        buffer_printf(text, "%zu processes", processes->count);
    else if (value_known(first->pid))
        buffer_printf(text, "pid %d%s%s", value_int(first->pid), report->spans_hosts ? " on " : "",
                      report->spans_hosts ? first->host : "");
    if (text->length)
        buffer_add_text(text, ": ");
    ARRAY_FREE(ranks);
}

typedef enum {
    SILENCE_HELD_BACK,
    SILENCE_SO_FAR,
    SILENCE_AT_END, /* a profiler that takes CUPTI over may leave no other sign */
    SILENCE_NONE,
} Silence;

static Silence silence_of(const KernelReport *report, const TracedProcess *process, double *seconds)
{
    *seconds = value_or_nan(process->held_seconds);
    if (*seconds > PROFILE_USUAL_DELAY)
        return SILENCE_HELD_BACK;
    *seconds = traced_process_age(process);
    if (!kernel_report_is_silence(report, process, *seconds))
        return SILENCE_NONE;
    return process->has_ended ? SILENCE_AT_END : SILENCE_SO_FAR;
}

static void add_silence(Page *page, const KernelReport *report, Silence kind, int width)
{
    static const char *const words[][2] = {
        [SILENCE_HELD_BACK] = {"CUDA has held records back for",
                               ", which the figures leave out; a kernel has not ended, or another "
                               "profiler took CUPTI"},
        [SILENCE_SO_FAR] = {"nothing reported for", "; CUDA reports a kernel only when it ends"},
        [SILENCE_AT_END] = {"nothing reported in the last",
                            ", which the figures leave out; the GPU was idle, or another profiler "
                            "took CUPTI"},
    };
    Processes silent = {0};
    double least = INFINITY;
    ARRAY_EACH (process, report->processes) {
        double seconds;
        if (silence_of(report, *process, &seconds) == kind && ARRAY_ADD(silent, *process))
            least = MIN(least, seconds);
    }
    if (!silent.count)
        return;
    Buffer text = {0};
    word_processes(&text, report, &silent);
    buffer_printf(&text, "%s %s%s", words[kind][0], format_elapsed_in_words(least).text,
                  words[kind][1]);
    add_note(page, STYLE_FAINT, &text, width);
    ARRAY_FREE(silent);
}

static void add_lack_of_work(Page *page, const KernelReport *report, int width)
{
    if (!report->has_trace || report->traces.count || report->may_lack_work)
        return;
    bool is_running = false;
    ARRAY_EACH (process, report->processes)
        is_running |= !(*process)->has_ended && !(*process)->fault[0];
    Buffer text = {0};
    buffer_printf(&text, "no work %s; CUDA reports a kernel only when it ends",
                  is_running ? "has been reported yet" : "was reported");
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

static void add_fault(Page *page, const KernelReport *report, const TracedProcess *first, int width)
{
    Processes alike = {0};
    ARRAY_EACH (process, report->faulty)
        if (text_equal((*process)->fault, first->fault))
            ARRAY_ADD(alike, *process);
    Buffer text = {0};
    if (alike.count)
        word_processes(&text, report, &alike);
    ARRAY_FREE(alike);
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
    for (Silence kind = 0; kind < SILENCE_NONE; kind++)
        add_silence(page, report, kind, width);
    add_lack_of_work(page, report, width);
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

void cell_kernel_time(Line *line, const KernelReport *report, bool is_recent)
{
    double share = kernel_totals_share(&report->totals, TIME_COMPUTE) +
                   kernel_totals_share(&report->totals, TIME_COMMUNICATION);
    if (isnan(share))
        return;
    Formatted seconds = report->seconds < 1 ? format_kernel_time(report->seconds)
                                            : format_elapsed_in_words(report->seconds);
    line_add(line, STYLE_FAINT, "kernel time ");
    line_printf(line, STYLE_PLAIN, "%s%%", format_fixed(100 * share, 0).text);
    line_printf(line, STYLE_FAINT, " of the %s%s traced", is_recent ? "last " : "", seconds.text);
}

void cell_kernel_title(Line *line, const KernelReport *report, bool is_recent, int width)
{
    Line title = {0};
    cell_subject(&title, report);
    cell_kernel_time(&title, report, is_recent);
    line_append_clipped(line, &title, width);
    line_free(&title);
}

void page_add_no_trace(Page *page, const char *reason, int width)
{
    page_add_wrapped(page, page_add(page), STYLE_PLAIN, reason, 0, width);
    page_add_wrapped(page, page_add(page), STYLE_ACCENT,
                     "To trace a command, start it with: warptop run --kernels -- CMD", 0, width);
}
