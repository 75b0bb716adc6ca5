/* What tells the user which keys there are: the key bar and the help screen. */
#include "os/clock.h"
#include "view/tui/draw.h"
#include "view/tui/kernel_screen.h"
#include "view/tui/keys.h"
#include "view/tui/requests.h"

enum {
    KEY_COLUMN = 9
};

/* What narrows the view, and where in it the user is. */
static void describe_position(const Ui *ui, Line *line)
{
    if (ui->screen == SCREEN_CLUSTER) {
        if (ui->cluster.search[0])
            line_printf(line, STYLE_ACCENT, " /%s", ui->cluster.search);
        if ((int)ui->cluster.rows.count > ui->table.shown)
            line_printf(line, STYLE_FAINT, " %d/%zu", ui->cluster.cursor + 1,
                        ui->cluster.rows.count);
        return;
    }
    if (ui->screen == SCREEN_KERNELS) {
        if (ui->kernels.count > ui->table.shown)
            line_printf(line, STYLE_FAINT, " %d/%d", ui->kernels.cursor + 1, ui->kernels.count);
        return;
    }
    if (ui->screen != SCREEN_OVERVIEW) {
        if (ui->page.scroll + ui->table.shown < (int)ui->frame.scratch.count)
            line_add(line, STYLE_ACCENT, " ↓ more");
        return;
    }
    if (ui->filter.search[0])
        line_printf(line, STYLE_ACCENT, " /%s", ui->filter.search);
    if (ui->filter.user[0])
        line_printf(line, STYLE_ACCENT, " user %s", ui->filter.user);
    if (ui->filter.gpu != NO_GPU)
        line_printf(line, STYLE_ACCENT, " GPU %d", ui->filter.gpu);
    if (ui->filter.show_all)
        line_add(line, STYLE_ACCENT, " all");
    if (ui->table.tagged.count)
        line_printf(line, STYLE_WARNING, " %zu tagged", ui->table.tagged.count);
    if (ui->gpus.hidden)
        line_printf(line, STYLE_ACCENT, " +%d GPUs", ui->gpus.hidden);
    if ((int)ui->table.rows.count > ui->table.shown)
        line_printf(line, STYLE_FAINT, " %d/%zu", ui->table.cursor + 1, ui->table.rows.count);
}

static int hint_width(const Binding *binding)
{
    return text_width(binding->name) + 1 + text_width(binding->label) + 2;
}

static bool is_hinted(const Ui *ui, const Binding *binding)
{
    const Source *source = ui->watch->source;
    bool is_at_top = ui->screen == SCREEN_CLUSTER
                         ? !ui->cluster.search[0]
                         : ui->screen == SCREEN_OVERVIEW && !ui_filters_rows(ui) &&
                               !watch_names_hosts(ui->watch);
    bool pointless =
        (binding->key == INPUT_ESCAPE && is_at_top) ||
        (binding->key == 'K' && kernel_screen_is_open(ui)) ||
        (binding->key == 'k' && (ui->options->readonly || !source->methods->send_signal)) ||
        (binding->key == 'e' && !source->methods->read_environment);
    return binding->label && binding_applies(binding, ui) && !pointless;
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
        line_add(line, STYLE_FAINT, "  14:05, 90s from the start, +10m or -10m");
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

static void add_bindings(const Ui *ui, Page *page, bool of_kernels)
{
    for (const Binding *binding = bindings; binding < bindings + binding_count; binding++)
        if (binding_exists(binding, ui) && (binding->screens == 1U << SCREEN_KERNELS) == of_kernels)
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
        {"0:3",
         "MIG instance 3 of GPU 0. A split GPU shows one mark per instance, for its memory."},
        {"n/a", "This GPU or driver does not give the reading."},
        {"?", "No current reading, or no permission to take it."},
        {"-", "Does not apply."},
    };
    line_add(page_add(page), STYLE_BOLD, "Keys");
    add_entry(ui, page, "↑↓ ←→", "Move and scroll; also PgUp, PgDn, Home, End and the mouse");
    add_bindings(ui, page, false);
    line_add(page_add(page), STYLE_BOLD, "Keys among kernels");
    add_bindings(ui, page, true);
    line_add(page_add(page), STYLE_BOLD, "Reading the screen");
    TABLE_EACH (entry, legend)
        add_entry(ui, page, (*entry)[0], (*entry)[1]);
}
