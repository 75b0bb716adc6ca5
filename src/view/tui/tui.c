/* The live view's loop. It only ever waits in watch_wait, so keys answer whatever the driver
 * does. */
#include "view/tui/tui.h"

#include "os/clock.h"
#include "view/tui/draw.h"
#include "view/tui/kernel_screen.h"
#include "view/tui/keys.h"
#include "view/tui/time_controls.h"
#include "view/tui/why_screen.h"

#define WAITING_REDRAW 0.25 /* seconds */
#define WIDE_SCREEN 120     /* columns */

/* Asks the source for what is on show, and no more. */
static void update_demand(Ui *ui)
{
    const Gpu *detailed = ui->screen == SCREEN_GPU ? ui_current_gpu(ui) : NULL;
    Demand wanted = {TUI_GROUPS | ui->gpus.groups |
                     columns_groups(&ui->table.columns, ui->preferences.sort.metric)};
    filter_add_needs(&ui->watch->filter, &wanted);
    if (detailed)
        wanted.groups |= GROUPS_CHEAP | GROUP_PCIE;
    if (ui->screen == SCREEN_JOBS || ui->screen == SCREEN_PROCESS)
        wanted.groups |= GROUP_ACTIVITY;
    if (ui->screen == SCREEN_WHY)
        wanted.groups |= INQUIRY_GROUPS;
    if (kernel_screen_is_open(ui) && !watch_names_hosts(ui->watch))
        wanted.groups |= GROUP_TRACES | GROUP_KERNELS;
    if (ui->preferences.tree)
        wanted.rows |= ROWS_ANCESTORS;
    if (ui->filter.show_all)
        wanted.rows |= ROWS_DESCENDANTS | ROWS_HOLDERS;
    if (ui->snapshot && snapshot_has_finding(ui->snapshot, FINDING_UNATTRIBUTED_MEMORY, NULL))
        wanted.rows |= ROWS_HOLDERS;

    source_show(ui->watch->source, (Shown){wanted.groups, wanted.rows,
                                           detailed ? value_int(detailed->index) : DEMAND_EVERY_GPU,
                                           ui->cluster.open});
}

static void compose(Ui *ui)
{
    terminal_size(&ui->width, &ui->height);
    ui->window.usual_samples = ui->width < WIDE_SCREEN ? 60 : 120;
    ui_update_rows(ui);
    draw_frame(ui);
}

/* When the screen changes by itself: a message ends, or the wait for the driver is worth showing.
 */
static double next_change_at(const Ui *ui)
{
    if (time_window_is_loading(&ui->window))
        return 0;
    if (!ui->snapshot)
        return ui->frame.painted_at + WAITING_REDRAW;
    return ui->message.until > ui->frame.painted_at ? ui->message.until : INFINITY;
}

/* Returns whether there is more of it to draw. */
static bool load_past(Ui *ui)
{
    if (!time_window_load(&ui->window))
        return false;
    ui_open_host(ui, ui->cluster.open);
    controls_follow_loading(ui);
    Error *warning = &ui->window.backfill.warning;
    if (warning->kind && ui->options->names_recordings)
        ui_say(ui, STYLE_WARNING, "%s", error_text(warning).text);
    *warning = (Error){0};
    return true;
}

/* Waits for a key, a snapshot or a change of its own. Returns whether there is news to draw. */
static bool await_news(Ui *ui, Error *error)
{
    const PlayState *play = ui->watch->source->play;
    bool stands_still =
        ui->paused && !(play && play->travelling); /* it still goes where it is sent */
    Wakeup wakeup = terminal_wakeup(next_change_at(ui));
    SourceEvent event = watch_wait(stands_still ? NULL : ui->watch, &wakeup, error);
    ui->quitting = !terminal_note_wakeup(&wakeup) || event == SOURCE_FAILED;
    if (event != SOURCE_WAITING && ui->window.pasts.count)
        ui_open_host(ui, ui->cluster.open);
    if (!ui->quitting && time_window_is_loading(&ui->window))
        return load_past(ui) || event != SOURCE_WAITING;
    return event != SOURCE_WAITING || clock_monotonic() >= wakeup.deadline;
}

static void run(Ui *ui, Error *error)
{
    watch_add_sink(ui->watch, time_window_sink(&ui->window));
    watch_add_sink(ui->watch, why_screen_sink(ui));
    watch_add_sink(ui->watch, kernel_screen_sink(ui));
    update_demand(ui);
    while (!ui->quitting) {
        /* Each key acts on what came before it, as if the user had seen that. */
        bool changed = await_news(ui, error);
        for (Input input; !ui->quitting && (input = terminal_read()).key != INPUT_NONE;
             changed = true) {
            if (changed)
                compose(ui);
            keys_handle(ui, input);
        }
        if (changed && !ui->quitting) {
            ui->frame.painted_at = clock_monotonic();
            compose(ui);
            terminal_paint(&ui->frame.page);
            update_demand(ui);
        }
    }
}

TuiOutcome tui_run(Watch *watch, const TuiOptions *options)
{
    TuiOutcome outcome = {0};
    Ui ui = {
        .watch = watch, .options = options, .opened_at = clock_monotonic(), .filter.gpu = NO_GPU};
    ui.frame.painted_at = ui.opened_at;
    ui.cluster.open = watch_names_hosts(watch) ? ALL_HOSTS : 0;
    ui.mutes.spans_hosts = watch_names_hosts(watch);
    ui.window = (TimeWindow){
        watch, {options->recordings, watch->filter, watch->source->play ? NULL : &watch->snapshot}};
    ui.screen = ui_home(&ui);
    if (!preferences_load(&ui.preferences, &outcome.warning))
        ui_say(&ui, STYLE_WARNING, "%s", error_text(&outcome.warning).text);
    const Preferences loaded = ui.preferences;

    outcome.ran = terminal_open(options->color, ui.preferences.mouse);
    if (outcome.ran) {
        run(&ui, &outcome.error);
        outcome.signal = terminal_close();
        preferences_save(&ui.preferences, &loaded, &outcome.warning);
    }
    ui_free(&ui);
    return outcome;
}
