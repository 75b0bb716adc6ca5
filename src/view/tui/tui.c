/* The live view's loop. It only ever waits in terminal_wait, so keys answer whatever the driver
 * does. */
#include "view/tui/tui.h"

#include "os/clock.h"
#include "source/replay.h"
#include "view/tui/draw.h"
#include "view/tui/keys.h"

#define WAITING_REDRAW 0.25 /* seconds */

/* Asks the source for what is on show, and no more. */
static void update_demand(Ui *ui)
{
    Source *source = ui->watch->source;
    if (source_as_replay(source))
        return;
    const Gpu *detailed = ui->screen == SCREEN_GPU ? ui_current_gpu(ui) : NULL;
    Demand wanted = {TUI_GROUPS | ui->gpus.groups |
                     columns_groups(&ui->table.columns, ui->preferences.sort.metric)};
    filter_add_needs(ui_filter(ui), &wanted);
    if (detailed)
        wanted.groups |= GROUPS_CHEAP | GROUP_PCIE;
    if (ui->preferences.tree)
        wanted.rows |= ROWS_ANCESTORS;
    if (ui->filter.show_all)
        wanted.rows |= ROWS_DESCENDANTS | ROWS_HOLDERS;
    if (ui->snapshot && snapshot_has_finding(ui->snapshot, FINDING_UNATTRIBUTED_MEMORY, NULL))
        wanted.rows |= ROWS_HOLDERS;

    if (source_is_cluster(source)) {
        for (size_t i = 0; i < ui->cluster.hosts.count; i++)
            cluster_ask_host(source, i, (int)i == ui->cluster.open ? wanted.rows : 0);
        return;
    }
    if ((wanted.groups & ~source->demand.groups) || (wanted.rows & ~source->demand.rows))
        source_hurry(source);
    source->demand.groups = wanted.groups;
    source->demand.rows = wanted.rows;
    source->demand.pcie_gpu = detailed ? value_int(detailed->index) : DEMAND_EVERY_GPU;
}

static bool note_snapshot(Ui *ui, Error *error)
{
    Source *source = ui->watch->source;
    Hosts hosts = source_hosts(source, &ui->watch->snapshot);
    if (!ui->histories && !(ui->histories = calloc(hosts.count, sizeof *ui->histories)))
        return error_out_of_memory(error);
    ui->cluster.hosts = hosts;
    for (size_t i = 0; i < hosts.count; i++)
        history_add(&ui->histories[i], &hosts.items[i], source->demand.interval);
    ui_open_host(ui, ui->cluster.open);
    return true;
}

/* Returns whether there is something new to draw. */
static bool take_snapshots(Ui *ui, Error *error)
{
    SourceEvent event;
    bool is_news = false;
    do {
        event = watch_step(ui->watch, error);
        is_news |= event != SOURCE_WAITING;
        if ((event == SOURCE_SNAPSHOT || event == SOURCE_BACKLOG) && !note_snapshot(ui, error))
            event = SOURCE_FAILED;
    } while (event == SOURCE_BACKLOG);

    if (event == SOURCE_FAILED) {
        ui->quitting = true;
        ui->snapshot = NULL;
    }
    return is_news;
}

static void compose(Ui *ui)
{
    terminal_size(&ui->width, &ui->height);
    ui_update_rows(ui);
    draw_frame(ui);
}

/* When the screen changes by itself: a message ends, or the wait for the driver is worth showing.
 */
static double next_change_at(const Ui *ui)
{
    if (!ui->snapshot)
        return ui->frame.painted_at + WAITING_REDRAW;
    return ui->message.until > ui->frame.painted_at ? ui->message.until : INFINITY;
}

/* A paused replay still goes where it is sent. */
static bool stands_still(const Ui *ui)
{
    const Replay *replay = source_as_replay(ui->watch->source);
    return ui->paused && !(replay && replay->travelling);
}

static void run(Ui *ui, Error *error)
{
    Source *source = ui->watch->source;
    bool changed = false;
    for (;;) {
        changed |= !stands_still(ui) && take_snapshots(ui, error);
        changed |= clock_monotonic() >= next_change_at(ui);
        if (ui->quitting)
            return;
        if (changed) {
            ui->frame.painted_at = clock_monotonic();
            compose(ui);
            terminal_paint(&ui->frame.page);
            update_demand(ui);
        }

        double wake_at = stands_still(ui) ? INFINITY : source->wake_at;
        if (!terminal_wait(stands_still(ui) ? -1 : source->fd, MIN(wake_at, next_change_at(ui))))
            return;

        /* Each key acts on what the one before it left, as if the user had seen that. */
        changed = false;
        for (Input input; !ui->quitting && (input = terminal_read()).key != INPUT_NONE;
             changed = true) {
            if (changed)
                compose(ui);
            keys_handle(ui, input);
        }
    }
}

TuiOutcome tui_run(Watch *watch, const TuiOptions *options)
{
    TuiOutcome outcome = {0};
    Ui ui = {
        .watch = watch, .options = options, .opened_at = clock_monotonic(), .filter.gpu = NO_GPU};
    ui.frame.painted_at = ui.opened_at;
    ui.cluster.open = source_is_cluster(watch->source) ? ALL_HOSTS : 0;
    ui.screen = ui_home(&ui);
    if (!preferences_load(&ui.preferences, &outcome.warning))
        ui_say(&ui, STYLE_WARNING, "%s", error_text(&outcome.warning).text);
    const Preferences loaded = ui.preferences;

    outcome.ran = terminal_open(options->color, ui.preferences.mouse);
    if (outcome.ran) {
        update_demand(&ui);
        run(&ui, &outcome.error);
        outcome.signal = terminal_close();
        preferences_save(&ui.preferences, &loaded, &outcome.warning);
    }
    ui_free(&ui);
    return outcome;
}
