#include "view/tui/keys.h"

#include "base/utf8.h"
#include "view/tui/kernel_screen.h"
#include "view/tui/menu.h"
#include "view/tui/replay_controls.h"
#include "view/tui/requests.h"
#include "view/tui/why_screen.h"

enum {
    SIDE_STEP = 8,
    CTRL_U = 21
};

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
    ui_show(ui, SCREEN_OVERVIEW);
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
    if (ui->screen == SCREEN_GPU)
        ui->gpus.cursor = (ui->gpus.cursor + 1) % MAX((int)ui->snapshot->gpus.count, 1);
    else
        ui->gpus.focused = !ui->gpus.focused;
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

#define ON(screen) (1U << SCREEN_##screen)
#define ANYWHERE (~0U)

const Binding bindings[] = {
    {'?', "?", "help", "This help", ANYWHERE, show_help},
    {INPUT_ESCAPE, "Esc", "back", "Go back; clear the search, filters and tags", ANYWHERE, go_back},
    {INPUT_ENTER, "Enter", "name", "The kernel's whole name", ON(KERNELS), kernel_screen_show_name},
    {'\t', "Tab", "rank", "One rank or process, then the next", ON(KERNELS),
     kernel_screen_next_process},
    {'a', "a", "job/all", "The whole job, or all that is traced", ON(KERNELS), kernel_screen_widen},
    {'t', "t", "recent/total", "The last few seconds, or the whole trace", ON(KERNELS),
     kernel_screen_switch_period},
    {'n', "n", "next finding", "Go to where the next finding begins", ANYWHERE,
     controls_next_finding, FOR_REPLAY},
    {'T', "T", "time", "Go to a time: 14:05, 90s from the start, +10m or -10m", ANYWHERE,
     controls_ask_for_time, FOR_REPLAY},
    {'+', "+", "faster", "Play faster", ANYWHERE, controls_faster, FOR_REPLAY},
    {'-', "-", NULL, "Play slower", ANYWHERE, controls_slower, FOR_REPLAY},
    {'.', ".", "step", "Pause, and step one sample forward", ANYWHERE, controls_step_forward,
     FOR_REPLAY},
    {',', ",", NULL, "Pause, and step one sample back", ANYWHERE, controls_step_back, FOR_REPLAY},
    {']', "]", NULL, "Skip 60 samples forward", ANYWHERE, controls_skip_forward, FOR_REPLAY},
    {'[', "[", NULL, "Skip 60 samples back", ANYWHERE, controls_skip_back, FOR_REPLAY},
    {INPUT_ENTER, "Enter", "open", "Open the host; Esc goes back to all of them", ON(CLUSTER),
     open_this_host, FOR_CLUSTER},
    {'>', ">", "next host", "The next host", ON(OVERVIEW), open_next_host, FOR_CLUSTER},
    {'<', "<", NULL, "The previous host", ON(OVERVIEW), open_previous_host, FOR_CLUSTER},
    {'/', "/", "search", "Search commands, users, jobs and pids", ON(OVERVIEW) | ON(CLUSTER),
     start_search},
    {'s', "s", "sort", "Sort by any column (or click its title)", ON(OVERVIEW), menu_open_sort},
    {'t', "t", "tree", "Process tree, with GPU totals (Σ) per branch", ON(OVERVIEW), toggle_tree},
    {'w', "w", "why", "Why this process's job is slow, hung or dying, and at which line",
     ON(OVERVIEW) | ON(PROCESS) | ON(JOBS) | ON(CLUSTER), why_screen_open},
    {'J', "J", "jobs", "Jobs, their ranks, and totals per user", ANYWHERE, show_jobs},
    {INPUT_ENTER, "Enter", "details", "Details and graphs of the process or GPU", ON(OVERVIEW),
     show_details},
    {'k', "k", "signal", "Signal the tagged processes, or this one", ON(OVERVIEW) | ON(PROCESS),
     requests_choose_signal},
    {'K', "K", "kernels", "The kernels of this job, if run --kernels traces it (experimental)",
     ANYWHERE, show_kernels},
    {'\t', "Tab", "GPUs", "Move between GPUs and processes; next GPU", ON(OVERVIEW) | ON(GPU),
     switch_focus},
    {'!', "!", "findings", "All findings and notes", ANYWHERE, show_findings},
    {'e', "e", "env", "The process's environment, secrets masked", ON(OVERVIEW) | ON(PROCESS),
     requests_show_environment},
    {'u', "u", "user", "Show one user's processes", ON(OVERVIEW), menu_open_users},
    {'g', "g", "GPU", "Show one GPU's processes", ON(OVERVIEW), menu_open_gpus},
    {'c', "c", "columns", "Choose columns", ON(OVERVIEW), menu_open_columns},
    {'H', "H", "host", "The host: load, swap, disks and network", ANYWHERE, show_host},
    {'p', "p", "pause", "Pause and resume", ANYWHERE, toggle_pause},
    {' ', "Space", NULL, "Tag or untag the process", ON(OVERVIEW), requests_toggle_tag},
    {'r', "r", NULL, "Reverse the order", ON(OVERVIEW), reverse_sort},
    {'a', "a", NULL, "Also show descendants and device holders", ON(OVERVIEW), toggle_all},
    {'f', "f", NULL, "Full or short commands", ON(OVERVIEW), toggle_full_commands},
    {'G', "G", NULL, "Show or hide the graphs", ON(OVERVIEW), toggle_graphs},
    {'m', "m", NULL, "Turn the mouse off or on", ANYWHERE, toggle_mouse},
    {'q', "q", "quit", "Quit", ANYWHERE, quit},
};
const size_t binding_count = COUNT_OF(bindings);

bool binding_exists(const Binding *binding, const Ui *ui)
{
    Source *source = ui->watch->source;
    return binding->source == FOR_REPLAY    ? source->play != NULL
           : binding->source == FOR_CLUSTER ? watch_names_hosts(ui->watch)
                                            : true;
}

bool binding_applies(const Binding *binding, const Ui *ui)
{
    bool needs_data = binding->act != quit && binding->act != show_help && binding->act != go_back;
    return binding_exists(binding, ui) && (binding->screens >> ui->screen & 1) &&
           (ui->snapshot || !needs_data) &&
           !(binding->act == show_host && ui->cluster.open == ALL_HOSTS);
}

static void move(Ui *ui, int distance)
{
    if (ui->screen == SCREEN_CLUSTER)
        ui->cluster.cursor += distance;
    else if (ui->screen == SCREEN_KERNELS)
        kernel_screen_select(ui, ui->kernels.cursor + distance);
    else if (ui->screen != SCREEN_OVERVIEW)
        ui->page.scroll += distance;
    else if (ui->gpus.focused)
        ui->gpus.cursor += distance;
    else
        ui_move_cursor(ui, ui->table.cursor + distance);
}

static void press(Ui *ui, int key)
{
    int distance = key_distance(key, ui->table.shown);
    if (distance)
        move(ui, distance);
    if (key == INPUT_LEFT || key == INPUT_RIGHT)
        ui->page.side_scroll =
            MAX(ui->page.side_scroll + (key == INPUT_LEFT ? -SIDE_STEP : SIDE_STEP), 0);
    if (key == 'h')
        key = '?';
    TABLE_EACH (binding, bindings) {
        if (binding->key == key && binding_applies(binding, ui)) {
            binding->act(ui);
            return;
        }
    }
}

/* Returns whether the prompt stays open. */
static bool edit(char *text, size_t size, int key)
{
    size_t length = strlen(text);
    if (key == INPUT_ESCAPE || key == CTRL_U) {
        length = 0;
    } else if (key == INPUT_BACKSPACE) {
        while (length && (text[--length] & 0xC0) == 0x80)
            continue;
    } else if (key >= ' ' && key < INPUT_NONE && length + UTF8_MAX_BYTES < size) {
        length += utf8_write((uint32_t)key, text + length);
    }
    text[length] = '\0';
    return key != INPUT_ESCAPE && key != INPUT_ENTER;
}

static void edit_search(Ui *ui, int key)
{
    ui->prompt.searching = edit(ui_search_text(ui), SEARCH_SIZE, key);
    if (key_distance(key, ui->table.shown))
        press(ui, key);
}

static void edit_time(Ui *ui, int key)
{
    ui->prompt.asking_time = edit(ui->prompt.typed_time, sizeof ui->prompt.typed_time, key);
    if (!ui->prompt.asking_time && ui->prompt.typed_time[0])
        controls_go_to(ui, ui->prompt.typed_time);
}

/* A click selects, and a click on what is selected opens it. */
static void follow_hit(Ui *ui, const Hit *hit)
{
    bool again = hit->kind == HIT_GPU ? ui->gpus.focused && ui->gpus.cursor == hit->value
                                      : !ui->gpus.focused && ui->table.cursor == hit->value;
    switch (hit->kind) {
    case HIT_KEY:
        press(ui, hit->value);
        return;
    case HIT_COLUMN:
        sort_by(ui, &process_scope.metrics[hit->value]);
        return;
    case HIT_MENU_ITEM:
        ui->menu.cursor = hit->value;
        menu_handle_key(ui, INPUT_ENTER);
        return;
    case HIT_HOST:
        if (ui->cluster.cursor == hit->value)
            open_this_host(ui);
        ui->cluster.cursor = hit->value;
        return;
    case HIT_KERNEL:
        if (ui->kernels.cursor == hit->value)
            kernel_screen_show_name(ui);
        else
            kernel_screen_select(ui, hit->value);
        return;
    case HIT_GPU:
        ui->gpus.cursor = hit->value;
        break;
    case HIT_ROW:
        ui_move_cursor(ui, hit->value);
        break;
    }
    ui->gpus.focused = hit->kind == HIT_GPU;
    if (again)
        show_details(ui);
}

static void click(Ui *ui, int x, int y)
{
    ui->prompt.searching = ui->prompt.asking_time = false;
    ARRAY_EACH (hit, ui->frame.hits) {
        if (hit->y == y && x >= hit->from && x < hit->to) {
            follow_hit(ui, hit);
            return;
        }
    }
    ui->menu.title = NULL;
}

void keys_handle(Ui *ui, Input input)
{
    if (input.key == INPUT_REDRAW)
        return;
    ui->message.until = 0;
    if (ui->prompt.pending_signal)
        requests_answer(ui, input.key == 'y' || input.key == 'Y');
    else if (input.key == INPUT_CLICK)
        click(ui, input.x, input.y);
    else if (ui->menu.title)
        menu_handle_key(ui, input.key);
    else if (ui->prompt.asking_time)
        edit_time(ui, input.key);
    else if (ui->prompt.searching)
        edit_search(ui, input.key);
    else
        press(ui, input.key);
}
