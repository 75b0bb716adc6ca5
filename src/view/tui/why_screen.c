#include "view/tui/why_screen.h"

#include "view/table/why_table.h"

#define FIRST_VERDICT 5.0 /* seconds */

static bool inquire(void *context, Watch *watch, Error *error)
{
    WhyPage *why = &((Ui *)context)->why;
    Sink sink = sink_to_inquiry(&why->inquiry);
    return !why->is_open || sink.take(sink.context, watch, error);
}

Sink why_screen_sink(Ui *ui)
{
    return (Sink){inquire, ui, .wants_backlog = true};
}

void why_screen_open(Ui *ui)
{
    WhyPage *why = &ui->why;
    const Process *process = ui->screen == SCREEN_OVERVIEW ? ui_current_process(ui) : NULL;
    int pid = ui->screen == SCREEN_PROCESS || ui->screen == SCREEN_ENVIRONMENT
                  ? ui->page.subject.key.pid
              : process ? value_int(process->pid)
                        : 0;
    why->inquiry = (Inquiry){
        .pids = pid && ARRAY_ADD(why->pids, pid) ? &why->pids : NULL,
        .host = watch_names_hosts(ui->watch) ? key_value(ui->snapshot->host.name) : 0,
        .ignored = ui->watch->filter.ignored,
        .window = FIRST_VERDICT,
    };
    why->is_open = true;
    ui_show(ui, SCREEN_WHY);
    inquire(ui, ui->watch, &(Error){0});
}

void why_screen_close(Ui *ui)
{
    if (!ui->why.is_open)
        return;
    for (size_t host = 0; host < watch_hosts(ui->watch).count; host++)
        source_follow_stacks(ui->watch->source, host, &(PidList){0});
    inquiry_free(&ui->why.inquiry);
    ARRAY_FREE(ui->why.pids);
    ui->why = (WhyPage){0};
}

void why_screen_draw(const Ui *ui, Page *page)
{
    const Inquiry *inquiry = &ui->why.inquiry;
    Line *title = page_add(page);
    line_add(title, STYLE_INVERSE, " Why ");
    line_printf(title, STYLE_FAINT, " watched for %s",
                format_elapsed_in_words(inquiry->seconds).text);

    /* What has been found stands at once, but that nothing is wrong takes time to show. */
    Explanations jobs = {0};
    inquiry_explain(inquiry, &jobs);
    bool is_early = inquiry->seconds < FIRST_VERDICT - 0.5;
    Explanations shown = jobs;
    while (is_early && shown.count && shown.items[shown.count - 1].outcome != OUTCOME_FINDING)
        shown.count--;
    why_table_render(page, &shown, ui->width);
    if (!jobs.count)
        line_add(page_add(page), STYLE_FAINT, "No job is on a GPU.");
    else if (shown.count < jobs.count)
        line_printf(page_add(page), STYLE_FAINT,
                    ui->paused ? "Resume with p, as it must watch for %.0f s."
                               : "Watching for %.0f s…",
                    FIRST_VERDICT);
    explanations_free(&jobs);
}
