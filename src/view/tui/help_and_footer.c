/* What tells the user which keys there are: the key bar and the help screen. */
#include "os/clock.h"
#include "view/tui/bindings.h"
#include "view/tui/draw.h"
#include "view/tui/requests.h"

enum {
    KEY_COLUMN = 9
};

static void describe_filters(const Ui *ui, Line *line)
{
    if (ui->filter.search[0])
        line_printf(line, STYLE_ACCENT, " /%s", ui->filter.search);
    if (ui->filter.user[0])
        line_printf(line, STYLE_ACCENT, " user %s", ui->filter.user);
    if (ui->filter.gpu != NO_GPU)
        line_printf(line, STYLE_ACCENT, " GPU %d", ui->filter.gpu);
}

static void describe_place(const Ui *ui, Line *line, int cursor, int count)
{
    if (count > ui->table.shown)
        line_printf(line, STYLE_FAINT, " %d/%d", cursor + 1, count);
}

/* What narrows the view, and where in it the user is. */
static void describe_position(const Ui *ui, Line *line)
{
    if (time_window_is_loading(&ui->window))
        line_add(line, STYLE_ACCENT, " reading…");
    const Snapshot *whole =
        ui->snapshot ? time_window_snapshot(&ui->window, ui->cluster.open) : NULL;
    if (whole && whole->findings.count > ui->snapshot->findings.count)
        line_printf(line, STYLE_ACCENT, " %zu muted",
                    whole->findings.count - ui->snapshot->findings.count);

    if (ui->screen == SCREEN_CLUSTER) {
        if (ui->cluster.search[0])
            line_printf(line, STYLE_ACCENT, " /%s", ui->cluster.search);
        describe_place(ui, line, ui->cluster.cursor, (int)ui->cluster.rows.count);
    } else if (ui->screen == SCREEN_KERNELS) {
        describe_place(ui, line, ui->kernels.cursor, ui->kernels.count);
    } else if (ui->screen != SCREEN_OVERVIEW) {
        if (ui->screen == SCREEN_JOBS)
            describe_filters(ui, line);
        if (ui->page.scroll + ui->table.shown < (int)ui->frame.scratch.count)
            line_add(line, STYLE_ACCENT, " ↓ more");
    } else {
        describe_filters(ui, line);
        if (ui->filter.show_all)
            line_add(line, STYLE_ACCENT, " all");
        if (ui->table.tagged.count)
            line_printf(line, STYLE_WARNING, " %zu tagged", ui->table.tagged.count);
        if (ui->gpus.hidden)
            line_printf(line, STYLE_ACCENT, " +%d GPUs", ui->gpus.hidden);
        describe_place(ui, line, ui->table.cursor, (int)ui->table.rows.count);
    }
}

static int hint_width(const Binding *binding)
{
    return text_width(binding->name) + 1 + text_width(binding->label) + 2;
}

static bool is_hinted(const Ui *ui, const Binding *binding)
{
    return binding->label && binding_applies(binding, ui) && !(binding->closes >> ui->screen & 1) &&
           (!binding->is_useful || binding->is_useful(ui));
}

static void draw_key_bar(Ui *ui, Line *line)
{
    Line position = {0};
    describe_position(ui, &position);
    const Binding *last = &bindings[binding_count - 1]; /* the key that quits is always shown */
    int room = ui->width - position.width - hint_width(last) + 2;
    for (const Binding *binding = bindings; binding <= last; binding++) {
        if (!is_hinted(ui, binding))
            continue;
        if (binding != last && line->width + hint_width(binding) > room) {
            room = 0;
            continue;
        }
        int start = line->width;
        line_add(line, STYLE_BOLD, binding->name);
        line_add(line, STYLE_FAINT, " ");
        line_add(line, STYLE_FAINT, binding->label);
        ui_add_hit(ui, start, line->width, HIT_KEY, binding->key);
        line_add(line, STYLE_FAINT, binding == last ? "" : "  ");
    }
    line_pad(line, ui->width - position.width);
    line_append(line, &position);
    line_free(&position);
}

void draw_footer(Ui *ui)
{
    Line *line = page_add(&ui->frame.page);
    bool host_line_shown = ui->screen != SCREEN_OVERVIEW || ui->height >= SMALLEST_HEIGHT_WITH_HOST;
    if (ui->snapshot && ui->snapshot->origin == ORIGIN_DEMO && !host_line_shown)
        line_add(line, STYLE_INVERSE, "DEMO");

    if (ui->prompt.pending_signal) {
        requests_describe_pending(ui, line);
    } else if (ui->menu.title) {
        line_add(line, STYLE_FAINT, "↑↓ or an initial moves  Enter chooses  Esc closes");
    } else if (ui->prompt.asking_time) {
        line_printf(line, STYLE_BOLD, "Go to: %s", ui->prompt.typed_time);
        line_add(line, STYLE_INVERSE, " ");
        line_add(line, STYLE_FAINT,
                 ui->watch->source->play ? "  14:05, 90s from the start, +10m or -10m"
                                         : "  14:05, 2h ago as 2h, -10m or +10m");
    } else if (ui->prompt.searching) {
        line_printf(line, STYLE_BOLD, "Search: %s", ui_search_text(ui));
        line_add(line, STYLE_INVERSE, " ");
        line_add(line, STYLE_FAINT, "  Enter keeps  Esc clears");
    } else if (clock_monotonic() < ui->message.until) {
        line_add_clipped(line, ui->message.style, ui->message.text, ui->width - line->width);
    } else {
        draw_key_bar(ui, line);
    }
}

static void add_entry(const Ui *ui, Page *page, const char *name, const char *help)
{
    Line *line = page_add(page);
    line_printf(line, STYLE_ACCENT, " %s", name);
    line_pad(line, KEY_COLUMN);
    page_add_wrapped(page, line, STYLE_PLAIN, help, KEY_COLUMN, ui->width);
}

static void add_topic(const Ui *ui, Page *page, Topic topic)
{
    static const char *const titles[] = {
        [TOPIC_SCREENS] = "Keys", [TOPIC_PROCESSES] = "Processes",        [TOPIC_TIME] = "Time",
        [TOPIC_LOOKS] = "Looks",  [TOPIC_KERNELS] = "Keys among kernels",
    };
    line_add(page_add(page), STYLE_BOLD, titles[topic]);
    if (topic == TOPIC_SCREENS)
        add_entry(ui, page, "↑↓ ←→", "Move and scroll; also PgUp, PgDn, Home, End and the mouse");
    for (const Binding *binding = bindings; binding < bindings + binding_count; binding++)
        if (binding->topic == topic && binding->help && binding_exists(binding, ui))
            add_entry(ui, page, binding->name, binding->help);
    page_add(page);
}

void draw_help(const Ui *ui, Page *page)
{
    static const char *const legend[][2] = {
        {"UTIL", "The share of time in which any kernel ran, however small."},
        {"SM-ACT",
         "The share of SMs that had work: how full the GPU really is (Hopper and later)."},
        {"SM%", "The share of time in which this process's kernels ran."},
        {"▲", "A finding began here. Each line is a GPU or a rank, named where it ends."},
        {"Grey", "Above a zoomed-out line of means, the strokes reach the peaks."},
        {"0:3",
         "MIG instance 3 of GPU 0. A split GPU shows one mark per instance, for its memory."},
        {"n/a", "This GPU or driver does not give the reading."},
        {"?", "No current reading, or no permission to take it."},
        {"-", "Does not apply."},
    };
    for (Topic topic = 0; topic < TOPIC_COUNT; topic++)
        add_topic(ui, page, topic);
    line_add(page_add(page), STYLE_BOLD, "Reading the screen");
    TABLE_EACH (entry, legend)
        add_entry(ui, page, (*entry)[0], (*entry)[1]);
}
