#include "view/tui/kernel_screen.h"

#include "model/kernels/comparable.h"
#include "model/summary/keep.h"
#include "view/table/kernel_table.h"

enum {
    LEAST_LINES_WITH_RANKS = 9
};

bool kernel_screen_is_open(const Ui *ui)
{
    return ui->screen == SCREEN_KERNELS || ui->screen == SCREEN_KERNEL_NAME;
}

static bool is_replay(const Ui *ui)
{
    return ui->watch->source->play;
}

/* A recording names kernels only now and then, so a replay is followed on every screen. */
static bool follow(void *context, Watch *watch, Error *error)
{
    (void)error;
    Ui *ui = context;
    if (watch->snapshot.uptime < ui->kernels.uptime)
        kernel_profile_free(&ui->kernels.profile);
    ui->kernels.uptime = watch->snapshot.uptime;
    if (is_replay(ui) || kernel_screen_is_open(ui))
        kernel_profile_add(&ui->kernels.profile, &watch->snapshot);
    return true;
}

Sink kernel_screen_sink(Ui *ui)
{
    ui->kernels.profile.forgets_ended = !is_replay(ui);
    return (Sink){follow, ui, .wants_backlog = true};
}

static const Process *selected_process(const Ui *ui)
{
    if (ui->screen == SCREEN_PROCESS || ui->screen == SCREEN_ENVIRONMENT)
        ARRAY_EACH (process, ui->snapshot->processes)
            if (process_has_key(process, ui->page.subject.key))
                return process;
    return ui->screen == SCREEN_OVERVIEW && !ui->gpus.focused ? ui_current_process(ui) : NULL;
}

void kernel_screen_open(Ui *ui)
{
    KernelPage *page = &ui->kernels;
    const Process *process = selected_process(ui);
    page->subject = (KernelSubject){.scope = KERNELS_OF_ALL};
    if (process) {
        KEEP_TEXT(page->subject.host, snapshot_host_of(ui->snapshot, process->host));
        KEEP_TEXT(page->subject.job, process->job_id);
        page->subject.pid = value_int(process->pid);
        page->subject.scope = page->subject.job[0] ? KERNELS_OF_JOB : KERNELS_OF_PROCESS;
    }
    page->cursor = page->scroll = 0;
    ui_show(ui, SCREEN_KERNELS);
}

void kernel_screen_close(Ui *ui)
{
    if (!is_replay(ui))
        kernel_profile_free(&ui->kernels.profile);
    buffer_free(&ui->kernels.selected);
}

static bool is_subject(const TracedProcess *process, const KernelSubject *subject)
{
    return value_int(process->pid) == subject->pid && text_equal(process->host, subject->host);
}

static bool is_in_scope(const TracedProcess *process, const void *context)
{
    const KernelSubject *subject = context;
    return subject->scope == KERNELS_OF_ALL || is_subject(process, subject) ||
           (subject->scope == KERNELS_OF_JOB && text_equal(process->job, subject->job));
}

static bool runs_in_scope(const TracedProcess *process, const void *subject)
{
    return !process->has_ended && is_in_scope(process, subject);
}

/* A replay counts ended processes in the totals, and falls back on them when none is left. */
static KernelReport report_on(const Ui *ui, const KernelSubject *subject)
{
    const KernelPage *page = &ui->kernels;
    bool any_runs = false;
    ARRAY_EACH (process, page->profile.processes)
        any_runs |= runs_in_scope(process, subject);
    bool takes_ended = is_replay(ui) && (page->shows_totals || !any_runs);
    return kernel_report_make_comparable(
        &page->profile,
        (KernelSelection){!page->shows_totals, takes_ended ? is_in_scope : runs_in_scope, subject});
}

void kernel_screen_select(Ui *ui, int position)
{
    KernelPage *page = &ui->kernels;
    KernelReport report = report_on(ui, &page->subject);
    page->cursor = CLAMP(position, 0, (int)report.kernels.count - 1);
    buffer_clear(&page->selected);
    if (report.kernels.count)
        buffer_add_text(&page->selected, report.kernels.items[page->cursor].name);
    kernel_report_free(&report);
}

void kernel_screen_show_name(Ui *ui)
{
    kernel_screen_select(ui, ui->kernels.cursor);
    if (ui->kernels.selected.length)
        ui_show(ui, SCREEN_KERNEL_NAME);
}

void kernel_screen_next_process(Ui *ui)
{
    KernelSubject *subject = &ui->kernels.subject;
    KernelReport all = report_on(ui, &(KernelSubject){.scope = KERNELS_OF_ALL});
    ARRAY_KEEP(process, all.processes, value_known((*process)->pid));
    size_t next = 0;
    for (size_t i = 0; i < all.processes.count; i++)
        if (is_subject(all.processes.items[i], subject))
            next = (i + (subject->scope == KERNELS_OF_PROCESS)) % all.processes.count;
    if (all.processes.count) {
        const TracedProcess *process = all.processes.items[next];
        *subject = (KernelSubject){KERNELS_OF_PROCESS, value_int(process->pid)};
        text_copy(subject->host, sizeof subject->host, process->host);
        text_copy(subject->job, sizeof subject->job, process->job);
    }
    kernel_report_free(&all);
}

void kernel_screen_widen(Ui *ui)
{
    KernelSubject *subject = &ui->kernels.subject;
    subject->scope =
        subject->scope != KERNELS_OF_JOB && subject->job[0] ? KERNELS_OF_JOB : KERNELS_OF_ALL;
}

void kernel_screen_switch_period(Ui *ui)
{
    ui->kernels.shows_totals = !ui->kernels.shows_totals;
}

static void word_absence(const Ui *ui, Buffer *text)
{
    const KernelSubject *subject = &ui->kernels.subject;
    if (watch_names_hosts(ui->watch))
        buffer_add_text(text, "Traces stay on their own host, so run warptop there to see them.");
    else if (subject->scope == KERNELS_OF_ALL)
        buffer_add_text(text, is_replay(ui) ? "The recording has no trace at this time."
                                            : "No traced process is running.");
    else if (subject->scope == KERNELS_OF_JOB)
        buffer_printf(text, "Job %s has ended, or has no trace that you can read.", subject->job);
    else
        buffer_printf(text, "Process %d has ended, or has no trace that you can read.",
                      subject->pid);
    if (subject->scope != KERNELS_OF_ALL && ui->kernels.profile.processes.count)
        buffer_add_text(text, " Others have: a shows them.");
}

static void draw_absence(Ui *ui)
{
    Page *frame = &ui->frame.page;
    if (!is_replay(ui) && !watch_names_hosts(ui->watch) && !(ui->snapshot->groups & GROUP_TRACES)) {
        line_add(page_add(frame), STYLE_FAINT,
                 ui->paused ? "Resume with p to read the traces." : "Reading the traces…");
        return;
    }
    Buffer text = {0};
    word_absence(ui, &text);
    page_add_no_trace(frame, buffer_text(&text), ui->width);
    buffer_free(&text);
}

static void draw_list(Ui *ui, const KernelReport *report, int lines)
{
    KernelPage *page = &ui->kernels;
    Page *frame = &ui->frame.page;
    if (page->selected.length)
        ARRAY_EACH (kernel, report->kernels)
            if (text_equal(kernel->name, page->selected.data))
                page->cursor = (int)(kernel - report->kernels.items);

    /* One line is the header, and one stands for the kernels below the last on show. */
    int shown = page->count < lines ? page->count : MAX(lines - 2, 1);
    ui->table.shown = shown;
    page->cursor = CLAMP(page->cursor, 0, page->count - 1);
    page->scroll = scroll_to_show(page->scroll, page->cursor, shown, page->count);
    size_t header = frame->count;
    kernel_table_add_kernels(
        frame, report,
        (KernelLayout){ui->width, (size_t)shown, .first_kernel = (size_t)page->scroll});
    for (size_t y = header + 1; y < frame->count; y++) {
        int position = page->scroll + (int)(y - header - 1);
        frame->lines.items[y].highlighted = position == page->cursor;
        ARRAY_ADD(ui->frame.hits, (Hit){(int)y, 0, ui->width, HIT_KERNEL, position});
    }
    while (shown < page->count && frame->count < header + (size_t)lines)
        page_add(frame);
}

static void draw_report(Ui *ui, const KernelReport *report, int lines)
{
    Page *foot = &ui->frame.scratch;
    page_clear(foot);
    page_add(foot);
    if (lines >= LEAST_LINES_WITH_RANKS || !report->kernels.count)
        kernel_table_add_ranks(foot, report,
                               (KernelLayout){ui->width, .most_ranks = (size_t)MAX(lines, 0) / 3});
    kernel_table_add_notes(foot, report, ui->width);

    if (report->kernels.count)
        draw_list(ui, report, MAX(lines - (int)foot->count, lines / 4));
    else if (is_replay(ui) && report->totals.launch_count > 0)
        line_add(page_add(&ui->frame.page), STYLE_FAINT,
                 "The recording names these kernels a little later.");
    for (size_t i = 0; i < foot->count; i++)
        line_append(page_add(&ui->frame.page), &foot->lines.items[i]);
}

void kernel_screen_draw(Ui *ui, int lines)
{
    KernelPage *page = &ui->kernels;
    KernelReport report = report_on(ui, &page->subject);
    page->count = (int)report.kernels.count;
    Line *title = page_add(&ui->frame.page);
    line_add(title, STYLE_INVERSE, " Kernels ");
    line_add(title, STYLE_PLAIN, " ");
    if (report.processes.count) {
        cell_kernel_title(title, &report, !page->shows_totals, ui->width - title->width);
        draw_report(ui, &report, lines - 1);
    } else {
        draw_absence(ui);
    }
    kernel_report_free(&report);
}

void kernel_screen_draw_name(const Ui *ui, Page *page)
{
    line_add(page_add(page), STYLE_INVERSE, " Kernel ");
    page_add_wrapped(page, page_add(page), STYLE_PLAIN, buffer_text(&ui->kernels.selected), 0,
                     ui->width);
}
