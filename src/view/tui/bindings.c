#include "view/tui/bindings.h"

#include "view/tui/kernel_screen.h"
#include "view/tui/menu.h"
#include "view/tui/requests.h"
#include "view/tui/time_controls.h"
#include "view/tui/why_screen.h"

static void toggle_screen(Ui *ui, Screen screen)
{
    ui_show(ui, ui->screen == screen ? ui_home(ui) : screen);
}

static void show_help(Ui *ui)
{
    toggle_screen(ui, SCREEN_HELP);
}

static void show_jobs(Ui *ui)
{
    toggle_screen(ui, SCREEN_JOBS);
}

static void show_host(Ui *ui)
{
    toggle_screen(ui, SCREEN_HOST);
}

static void show_findings(Ui *ui)
{
    toggle_screen(ui, SCREEN_FINDINGS);
}

static void show_kernels(Ui *ui)
{
    if (kernel_screen_is_open(ui))
        ui_show(ui, ui_home(ui));
    else
        kernel_screen_open(ui);
    if (kernel_screen_is_open(ui))
        controls_go_to_present(ui);
}

static void show_why(Ui *ui)
{
    if (ui->screen == SCREEN_WHY)
        ui_show(ui, ui_home(ui));
    else
        why_screen_open(ui);
    if (ui->screen == SCREEN_WHY)
        controls_go_to_present(ui);
}

static void show_environment(Ui *ui)
{
    if (ui->screen == SCREEN_ENVIRONMENT)
        ui_show(ui, SCREEN_PROCESS);
    else
        requests_show_environment(ui);
}

static void show_details(Ui *ui)
{
    const Process *process = ui->gpus.focused ? NULL : ui_current_process(ui);
    if (process)
        ui->page.subject = chosen_process(process);
    if (process || ui_current_gpu(ui))
        ui_show(ui, process ? SCREEN_PROCESS : SCREEN_GPU);
}

/* Opens the host that is this many rows from the cursor. */
static void open_host(Ui *ui, int distance)
{
    int count = (int)ui->cluster.rows.count;
    if (!count)
        return;
    ui->cluster.cursor = (ui->cluster.cursor + distance + count) % count;
    ui_open_host(ui, ui->cluster.rows.items[ui->cluster.cursor]);
    bool suits_any_host = ui->screen == SCREEN_HOST || ui->screen == SCREEN_GPU ||
                          ui->screen == SCREEN_JOBS || ui->screen == SCREEN_FINDINGS;
    ui_show(ui, suits_any_host ? ui->screen : SCREEN_OVERVIEW);
}

static void open_this_host(Ui *ui)
{
    open_host(ui, 0);
}

static void open_next_host(Ui *ui)
{
    open_host(ui, 1);
}

static void open_previous_host(Ui *ui)
{
    open_host(ui, -1);
}

static void go_back(Ui *ui)
{
    if (ui->screen != ui_home(ui)) {
        ui_show(ui, ui->screen == SCREEN_KERNEL_NAME ? SCREEN_KERNELS : ui_home(ui));
        return;
    }
    if (ui->window.is_back) {
        controls_go_to_present(ui);
        return;
    }
    if (ui->screen == SCREEN_CLUSTER) {
        ui->cluster.search[0] = '\0';
    } else if (watch_names_hosts(ui->watch) && !ui_filters_rows(ui)) {
        ui_open_host(ui, ALL_HOSTS);
        ui_show(ui, SCREEN_CLUSTER);
    }
    ui->filter.search[0] = ui->filter.user[0] = '\0';
    ui->filter.gpu = NO_GPU;
    ui->table.tagged.count = 0;
    ui->gpus.focused = false;
    ui->page.side_scroll = 0;
}

static void quit(Ui *ui)
{
    ui->quitting = true;
}

static void switch_focus(Ui *ui)
{
    ui->gpus.focused = !ui->gpus.focused;
}

static void show_next_gpu(Ui *ui)
{
    ui->gpus.cursor = (ui->gpus.cursor + 1) % MAX((int)ui->snapshot->gpus.count, 1);
}

static void show_next_process(Ui *ui)
{
    ui_move_cursor(ui, (ui->table.cursor + 1) % MAX((int)ui->table.rows.count, 1));
    if (ui_current_process(ui))
        ui->page.subject = chosen_process(ui_current_process(ui));
}

static void start_search(Ui *ui)
{
    ui->prompt.searching = true;
    ui->gpus.focused = false;
}

static void reverse_sort(Ui *ui)
{
    sort_by(ui, ui->preferences.sort.metric);
}

static void toggle_tree(Ui *ui)
{
    ui_move_cursor(ui, ui->table.cursor); /* so that it stays on its process, not on the top row */
    ui->preferences.tree = !ui->preferences.tree;
}

static void toggle_all(Ui *ui)
{
    ui->filter.show_all = !ui->filter.show_all;
}

static void toggle_full_commands(Ui *ui)
{
    ui->preferences.full_commands = !ui->preferences.full_commands;
}

static void toggle_graphs(Ui *ui)
{
    ui->preferences.graphs = !ui->preferences.graphs;
}

static void toggle_braille(Ui *ui)
{
    ui->preferences.braille = !ui->preferences.braille;
}

static void toggle_mouse(Ui *ui)
{
    ui->preferences.mouse = !ui->preferences.mouse;
    terminal_use_mouse(ui->preferences.mouse);
    ui_say(ui, STYLE_PLAIN,
           ui->preferences.mouse ? "The mouse is on." : "The mouse is off, so it can select text.");
}

static void toggle_pause(Ui *ui)
{
    ui->paused = !ui->paused;
}

static bool can_go_back(const Ui *ui)
{
    if (ui->screen != ui_home(ui) || ui->window.is_back)
        return true;
    return ui->screen == SCREEN_CLUSTER ? ui->cluster.search[0]
                                        : ui_filters_rows(ui) || watch_names_hosts(ui->watch);
}

static bool is_in_past(const Ui *ui)
{
    return ui->watch->source->play || ui->window.is_back;
}

static bool is_in_present(const Ui *ui)
{
    return !is_in_past(ui) && ui->screen != SCREEN_WHY && !kernel_screen_is_open(ui) &&
           ui->screen != SCREEN_HELP && ui->screen != SCREEN_ENVIRONMENT;
}

static bool can_signal(const Ui *ui)
{
    return !ui->options->readonly && ui->watch->source->methods->send_signal && !is_in_past(ui);
}

static bool can_read_environment(const Ui *ui)
{
    return ui->watch->source->methods->read_environment;
}

static bool lists_findings(const Ui *ui)
{
    return ui->screen == SCREEN_FINDINGS &&
           time_window_snapshot(&ui->window, ui->cluster.open)->findings.count;
}

#define ON(screen) (1U << SCREEN_##screen)
#define ANYWHERE (~0U)
#define IN_TABLES (ON(OVERVIEW) | ON(GPU))
#define IN_LISTS (ON(OVERVIEW) | ON(JOBS))
#define AT_PROCESS (ON(OVERVIEW) | ON(PROCESS) | ON(ENVIRONMENT))
#define AT_GRAPHS (ON(OVERVIEW) | ON(GPU) | ON(PROCESS) | ON(HOST))

const Binding bindings[] = {
    {TOPIC_SCREENS, '?', "?", "help", "This help", ANYWHERE, show_help, .closes = ON(HELP)},
    {TOPIC_SCREENS, INPUT_ESCAPE, "Esc", "back",
     "Go back, also to the present; clear the search, filters and tags", ANYWHERE, go_back,
     .is_useful = can_go_back},
    {TOPIC_KERNELS, INPUT_ENTER, "Enter", "name", "The kernel's whole name", ON(KERNELS),
     kernel_screen_show_name},
    {TOPIC_KERNELS, '\t', "Tab", "rank", "One rank or process, then the next", ON(KERNELS),
     kernel_screen_next_process},
    {TOPIC_KERNELS, 'a', "a", "job/all", "The whole job, or all that is traced", ON(KERNELS),
     kernel_screen_widen},
    {TOPIC_KERNELS, 't', "t", "recent/total", "The last few seconds, or the whole trace",
     ON(KERNELS), kernel_screen_switch_period},
    {TOPIC_SCREENS, '\t', "Tab", "next GPU", NULL, ON(GPU), show_next_gpu},
    {TOPIC_SCREENS, '\t', "Tab", "next process", NULL, ON(PROCESS), show_next_process},
    {TOPIC_SCREENS, 'M', "M", "mute", "Mute a finding, or show it again", ANYWHERE, menu_open_mutes,
     .is_useful = lists_findings},
    {TOPIC_TIME, 'n', "n", "next finding", "Go to where the next finding began", ANYWHERE,
     controls_next_finding, .is_useful = is_in_past},
    {TOPIC_TIME, 'N', "N", NULL, "Go to where the one before began", ANYWHERE,
     controls_previous_finding},
    {TOPIC_TIME, 'T', "T", "time", "Go to a time, such as 14:05, -10m or +10m", ANYWHERE,
     controls_ask_for_time, .is_useful = is_in_past},
    {TOPIC_TIME, '+', "+", "faster", "Play faster", ANYWHERE, controls_faster, FOR_REPLAY},
    {TOPIC_TIME, '-', "-", NULL, "Play slower", ANYWHERE, controls_slower, FOR_REPLAY},
    {TOPIC_TIME, '.', ".", "step", "Step one sample forward", ANYWHERE, controls_step_forward,
     .is_useful = is_in_past},
    {TOPIC_TIME, ',', ",", NULL, "Step one sample back", ANYWHERE, controls_step_back},
    {TOPIC_TIME, ']', "]", NULL, "Skip 60 samples forward, or more when zoomed out", ANYWHERE,
     controls_skip_forward},
    {TOPIC_SCREENS, INPUT_ENTER, "Enter", "open", "Open the host; Esc goes back to all of them",
     ON(CLUSTER), open_this_host, FOR_CLUSTER},
    {TOPIC_SCREENS, '>', ">", "next host", "The next host", ANYWHERE, open_next_host,
     FOR_OPEN_HOST},
    {TOPIC_SCREENS, '<', "<", NULL, "The previous host", ANYWHERE, open_previous_host,
     FOR_OPEN_HOST},
    {TOPIC_PROCESSES, '/', "/", "search", "Search commands, users, jobs and pids",
     IN_LISTS | ON(CLUSTER), start_search},
    {TOPIC_PROCESSES, 's', "s", "sort", "Sort by any column (or click its title)", IN_TABLES,
     menu_open_sort},
    {TOPIC_TIME, 'z', "z", "zoom", "Zoom the graphs out, as far as a day", AT_GRAPHS | ON(CLUSTER),
     controls_zoom_out},
    {TOPIC_TIME, 'Z', "Z", NULL, "Zoom them in, as far as a minute", AT_GRAPHS | ON(CLUSTER),
     controls_zoom_in},
    {TOPIC_TIME, '[', "[", "past", "Skip 60 samples back, or more when zoomed out", ANYWHERE,
     controls_skip_back, .is_useful = is_in_present},
    {TOPIC_SCREENS, 'w', "w", "why",
     "Why this process's job is slow, hung or dying, and at which line", ANYWHERE, show_why,
     .closes = ON(WHY)},
    {TOPIC_SCREENS, 'J', "J", "jobs", "Jobs, their ranks, and totals per user", ANYWHERE, show_jobs,
     .closes = ON(JOBS)},
    {TOPIC_SCREENS, INPUT_ENTER, "Enter", "details", "Details and graphs of the process or GPU",
     ON(OVERVIEW), show_details},
    {TOPIC_PROCESSES, 'k', "k", "signal", "Signal the tagged processes, or this one", AT_PROCESS,
     requests_choose_signal, .is_useful = can_signal},
    {TOPIC_PROCESSES, 't', "t", "tree", "Process tree, with GPU totals (Σ) per branch",
     ON(OVERVIEW), toggle_tree},
    {TOPIC_SCREENS, 'K', "K", "kernels",
     "The kernels of this job, if run --kernels traces it (experimental)", ANYWHERE, show_kernels,
     .closes = ON(KERNELS) | ON(KERNEL_NAME)},
    {TOPIC_SCREENS, '\t', "Tab", "GPUs",
     "Move between GPUs and processes; in details, go to the next", ON(OVERVIEW), switch_focus},
    {TOPIC_SCREENS, '!', "!", "findings", "All findings and notes", ANYWHERE, show_findings,
     .closes = ON(FINDINGS)},
    {TOPIC_PROCESSES, 'e', "e", "env", "The process's environment, secrets masked", AT_PROCESS,
     show_environment, .is_useful = can_read_environment, ON(ENVIRONMENT)},
    {TOPIC_PROCESSES, 'u', "u", "user", "Show one user's processes", IN_LISTS, menu_open_users,
     FOR_ONE_HOST},
    {TOPIC_PROCESSES, 'g', "g", "GPU", "Show one GPU's processes", IN_LISTS, menu_open_gpus,
     FOR_ONE_HOST},
    {TOPIC_PROCESSES, 'c', "c", "columns", "Choose columns", IN_TABLES, menu_open_columns},
    {TOPIC_SCREENS, 'H', "H", "host", "The host: load, swap, disks and network", ANYWHERE,
     show_host, FOR_ONE_HOST, .closes = ON(HOST)},
    {TOPIC_TIME, 'p', "p", "pause", "Pause and resume", ANYWHERE, toggle_pause},
    {TOPIC_PROCESSES, ' ', "Space", NULL, "Tag or untag the process", ON(OVERVIEW),
     requests_toggle_tag},
    {TOPIC_PROCESSES, 'r', "r", NULL, "Reverse the order", IN_TABLES, reverse_sort},
    {TOPIC_PROCESSES, 'a', "a", NULL, "Also show descendants and device holders", IN_TABLES,
     toggle_all},
    {TOPIC_PROCESSES, 'f', "f", NULL, "Full or short commands", IN_TABLES, toggle_full_commands},
    {TOPIC_LOOKS, 'G', "G", NULL, "Show or hide the graphs", AT_GRAPHS, toggle_graphs},
    {TOPIC_LOOKS, 'b', "b", NULL, "Draw them with braille, or with blocks for a font that lacks it",
     AT_GRAPHS, toggle_braille},
    {TOPIC_LOOKS, 'm', "m", NULL, "Turn the mouse off or on", ANYWHERE, toggle_mouse},
    {TOPIC_SCREENS, 'q', "q", "quit", "Quit", ANYWHERE, quit},
};
const size_t binding_count = COUNT_OF(bindings);

bool binding_exists(const Binding *binding, const Ui *ui)
{
    if (binding->source == FOR_CLUSTER || binding->source == FOR_OPEN_HOST)
        return watch_names_hosts(ui->watch);
    return binding->source != FOR_REPLAY || ui->watch->source->play;
}

bool binding_applies(const Binding *binding, const Ui *ui)
{
    bool needs_data = binding->act != quit && binding->act != show_help && binding->act != go_back;
    bool needs_host = binding->source == FOR_OPEN_HOST || binding->source == FOR_ONE_HOST ||
                      (binding->act == start_search && ui->screen == SCREEN_JOBS);
    return binding_exists(binding, ui) && (binding->screens >> ui->screen & 1) &&
           (ui->snapshot || !needs_data) && (ui->cluster.open != ALL_HOSTS || !needs_host);
}
