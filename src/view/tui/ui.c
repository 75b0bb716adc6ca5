#include "view/tui/ui.h"

#include "base/format.h"
#include "base/utf8.h"
#include "model/commands/command.h"
#include "model/commands/roles.h"
#include "os/clock.h"
#include "view/tui/kernel_screen.h"
#include "view/tui/why_screen.h"

#include <stdarg.h>
#include <stdio.h>

#define MESSAGE_SECONDS 6.0

Chosen chosen_process(const Process *process)
{
    Chosen chosen = {process_row_key(process), ""};
    Span program = process_program(process);
    utf8_clean(chosen.label, sizeof chosen.label, program.start, program.length);
    return chosen;
}

static bool matches_search(const Process *process, const char *search)
{
    const Value texts[] = {process->command,  process->name,           process->user,
                           process->job_id,   process->task,           process->container_id,
                           process->job_name, process->container_name, process->pod_name};
    TABLE_EACH (text, texts)
        if (value_known(*text) && strcasestr(text->text, search))
            return true;
    return text_starts_with(format_fixed(value_int(process->pid), 0).text, search);
}

/* Holders are of interest unasked only where memory is in use that no one else explains. */
static bool is_suspect(const Snapshot *snapshot, const Process *holder)
{
    return !process_is_system_service(holder) &&
           snapshot_has_finding(snapshot, FINDING_UNATTRIBUTED_MEMORY,
                                snapshot_gpu(snapshot, holder->gpu));
}

bool ui_lists(const Ui *ui, const Process *process)
{
    bool is_holder = value_int(process->type) == PROCESS_HOLDER;
    return (process_uses_gpu(process) || ui->filter.show_all ||
            (is_holder && is_suspect(ui->snapshot, process))) &&
           (ui->filter.gpu == NO_GPU || value_int(process->gpu) == ui->filter.gpu) &&
           (!ui->filter.user[0] || text_equal(value_text_or(process->user, ""), ui->filter.user)) &&
           (!ui->filter.search[0] || matches_search(process, ui->filter.search));
}

bool ui_filters_rows(const Ui *ui)
{
    return ui->filter.gpu != NO_GPU || ui->filter.user[0] || ui->filter.search[0];
}

static bool is_present(const Snapshot *snapshot, ProcessKey key)
{
    const Process *process = snapshot_process(snapshot, value_number(key.pid));
    return process && process_has_key(process, key);
}

static bool host_matches_search(const Snapshot *host, const char *search)
{
    if (strcasestr(value_text_or(host->host.name, ""), search))
        return true;
    ARRAY_EACH (process, host->processes)
        if (matches_search(process, search))
            return true;
    return false;
}

static void update_host_rows(Ui *ui)
{
    ui->cluster.rows.count = 0;
    ARRAY_EACH (host, ui->cluster.hosts)
        if (host_matches_search(host, ui->cluster.search))
            ARRAY_ADD(ui->cluster.rows, (int)(host - ui->cluster.hosts.items));
    ui->cluster.cursor = CLAMP(ui->cluster.cursor, 0, (int)ui->cluster.rows.count - 1);
}

const Leavers *ui_leavers(const Ui *ui)
{
    static const Leavers none;
    return ui->window.is_back ? &none : &ui->past->leavers;
}

/* They keep the memory that they last held, which may be why they ended. */
static void add_ended_rows(Ui *ui)
{
    const Leavers *leavers = ui_leavers(ui);
    ui->table.ended_count = 0;
    for (size_t i = 0; i < leavers->times.count; i++) {
        const Process *process = &leavers->last_seen.processes.items[i];
        Row *row = ui_lists(ui, process) ? rows_add(&ui->table.rows, process) : NULL;
        if (!row)
            continue;
        row->gone_seconds = value_number(ui->window.clock.now - leavers->times.items[i]);
        process_forget_gpu_readings(&row->process, VALUE_NONE);
        row->process.gpu_memory_bytes = process->gpu_memory_bytes;
        row->process.cpu_percent = (Value){0};
        ui->table.ended_count++;
    }
}

void ui_update_rows(Ui *ui)
{
    ui->table.rows.count = 0;
    if (ui->cluster.open == ALL_HOSTS)
        update_host_rows(ui);
    if (!ui->snapshot || ui->cluster.open == ALL_HOSTS)
        return;
    busy_order_update(&ui->table.order, ui->snapshot);
    ARRAY_EACH (process, ui->snapshot->processes) {
        Row *row = ui_lists(ui, process) ? rows_add(&ui->table.rows, process) : NULL;
        if (row)
            row->place = busy_order_place(&ui->table.order, ui->snapshot, process);
    }
    if (ui->preferences.tree)
        rows_make_tree(&ui->table.rows, ui->snapshot, ui->preferences.sort);
    else
        rows_sort(&ui->table.rows, ui->preferences.sort);
    add_ended_rows(ui);

    ARRAY_EACH (row, ui->table.rows)
        if (value_int(row->process.pid) == ui->table.selected.pid &&
            key_equal(KEY(ui->table.selected), KEY(process_row_key(&row->process))))
            ui->table.cursor = (int)(row - ui->table.rows.items);
    ui->table.cursor = CLAMP(ui->table.cursor, 0, (int)ui->table.rows.count - 1);
    ui->gpus.cursor = CLAMP(ui->gpus.cursor, 0, (int)ui->snapshot->gpus.count - 1);
    ARRAY_KEEP(tagged, ui->table.tagged, is_present(ui->snapshot, tagged->key));
}

Columns ui_columns(const Ui *ui)
{
    Columns columns = ui->preferences.columns;
    if (!columns.count) {
        columns_choose(&columns, ui->snapshot, &ui_leavers(ui)->last_seen, ui->width);
        if (ui->preferences.sort.metric)
            columns_add(&columns, ui->preferences.sort.metric);
    }
    return columns;
}

const Process *ui_current_process(const Ui *ui)
{
    return (size_t)ui->table.cursor < ui->table.rows.count
               ? &ui->table.rows.items[ui->table.cursor].process
               : NULL;
}

const Gpu *ui_current_gpu(const Ui *ui)
{
    bool exists = ui->snapshot && (size_t)ui->gpus.cursor < ui->snapshot->gpus.count;
    return exists ? &ui->snapshot->gpus.items[ui->gpus.cursor] : NULL;
}

void ui_open_host(Ui *ui, int position)
{
    if (position != ui->cluster.open) {
        ui->table.cursor = ui->table.scroll = ui->gpus.cursor = ui->gpus.scroll = 0;
        ui->table.selected = (ProcessKey){0};
        busy_order_free(&ui->table.order);
    }
    ui->cluster.open = position;
    ui->cluster.hosts = time_window_hosts(&ui->window);
    ui->snapshot = mutes_apply(&ui->mutes, time_window_snapshot(&ui->window, position));
    ui->past = time_window_past(&ui->window, position);
}

Screen ui_home(const Ui *ui)
{
    return ui->cluster.open == ALL_HOSTS ? SCREEN_CLUSTER : SCREEN_OVERVIEW;
}

char *ui_search_text(Ui *ui)
{
    return ui->cluster.open == ALL_HOSTS ? ui->cluster.search : ui->filter.search;
}

void ui_show(Ui *ui, Screen screen)
{
    if (screen != SCREEN_WHY)
        why_screen_close(ui);
    ui->screen = screen;
    if (!kernel_screen_is_open(ui))
        kernel_screen_close(ui);
    ui->page.scroll = ui->page.side_scroll = 0;
}

void ui_move_cursor(Ui *ui, int position)
{
    ui->table.cursor = CLAMP(position, 0, (int)ui->table.rows.count - 1);
    const Process *process = ui_current_process(ui);
    ui->table.selected = process ? process_row_key(process) : (ProcessKey){0};
}

bool ui_is_tagged(const Ui *ui, const Process *process)
{
    ARRAY_EACH (tagged, ui->table.tagged)
        if (process_has_key(process, tagged->key))
            return true;
    return false;
}

void ui_say(Ui *ui, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ui->message.text, sizeof ui->message.text, format, arguments);
    va_end(arguments);
    ui->message.style = style;
    ui->message.until = clock_monotonic() + MESSAGE_SECONDS;
}

void ui_add_hit(Ui *ui, int from, int to, HitKind kind, int value)
{
    ARRAY_ADD(ui->frame.hits, (Hit){(int)ui->frame.page.count - 1, from, to, kind, value});
}

int scroll_to_show(int scroll, int cursor, int shown, int count)
{
    scroll = MIN(MAX(scroll, cursor - shown + 1), cursor);
    return CLAMP(scroll, 0, count - shown);
}

void ui_free(Ui *ui)
{
    why_screen_close(ui);
    kernel_profile_free(&ui->kernels.profile);
    buffer_free(&ui->kernels.selected);
    time_window_free(&ui->window);
    mutes_free(&ui->mutes);
    busy_order_free(&ui->table.order);
    ARRAY_FREE(ui->gpus.looks);
    ARRAY_FREE(ui->prompt.findings);
    ARRAY_FREE(ui->cluster.rows);
    buffer_free(&ui->page.environment);
    ARRAY_FREE(ui->table.rows);
    ARRAY_FREE(ui->table.tagged);
    ARRAY_FREE(ui->prompt.targets);
    ARRAY_FREE(ui->menu.items);
    ARRAY_FREE(ui->frame.hits);
    page_free(&ui->frame.page);
    page_free(&ui->frame.scratch);
    page_free(&ui->frame.jobs);
    grid_free(&ui->frame.grid);
}
