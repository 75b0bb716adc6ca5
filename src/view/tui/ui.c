#include "view/tui/ui.h"

#include "base/format.h"
#include "base/utf8.h"
#include "model/commands/command.h"
#include "model/commands/roles.h"
#include "os/clock.h"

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
    const Value texts[] = {process->command, process->name, process->user,
                           process->job_id,  process->task, process->container_id};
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

static bool is_shown(const Ui *ui, const Process *process)
{
    bool is_holder = value_int(process->type) == PROCESS_HOLDER;
    return (process_uses_gpu(process) || ui->show_all ||
            (is_holder && is_suspect(ui->snapshot, process))) &&
           (ui->only_gpu == NO_GPU || value_int(process->gpu) == ui->only_gpu) &&
           (!ui->only_user[0] || text_equal(value_text_or(process->user, ""), ui->only_user)) &&
           (!ui->search[0] || matches_search(process, ui->search));
}

bool ui_filters_rows(const Ui *ui)
{
    return ui->only_gpu != NO_GPU || ui->only_user[0] || ui->search[0];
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
    ui->host_rows.count = 0;
    ARRAY_EACH (host, ui->hosts)
        if (host_matches_search(host, ui->host_search))
            ARRAY_ADD(ui->host_rows, (int)(host - ui->hosts.items));
    ui->host_cursor = CLAMP(ui->host_cursor, 0, (int)ui->host_rows.count - 1);
}

void ui_update_rows(Ui *ui)
{
    ui->rows.count = 0;
    if (ui->open_host == ALL_HOSTS)
        update_host_rows(ui);
    if (!ui->snapshot || ui->open_host == ALL_HOSTS)
        return;
    ARRAY_EACH (process, ui->snapshot->processes)
        if (is_shown(ui, process))
            rows_add(&ui->rows, process);
    if (ui->preferences.tree)
        rows_make_tree(&ui->rows, ui->snapshot, ui->preferences.sort);
    else
        rows_sort(&ui->rows, ui->preferences.sort);

    ARRAY_EACH (row, ui->rows)
        if (key_equal(KEY(ui->selected), KEY(process_row_key(&row->process))))
            ui->cursor = (int)(row - ui->rows.items);
    ui->cursor = CLAMP(ui->cursor, 0, (int)ui->rows.count - 1);
    ui->gpu_cursor = CLAMP(ui->gpu_cursor, 0, (int)ui->snapshot->gpus.count - 1);
    ARRAY_KEEP(tagged, ui->tagged, is_present(ui->snapshot, tagged->key));
}

const Process *ui_current_process(const Ui *ui)
{
    return (size_t)ui->cursor < ui->rows.count ? &ui->rows.items[ui->cursor].process : NULL;
}

const Gpu *ui_current_gpu(const Ui *ui)
{
    bool exists = ui->snapshot && (size_t)ui->gpu_cursor < ui->snapshot->gpus.count;
    return exists ? &ui->snapshot->gpus.items[ui->gpu_cursor] : NULL;
}

void ui_open_host(Ui *ui, int position)
{
    if (position != ui->open_host) {
        ui->cursor = ui->row_scroll = ui->gpu_cursor = ui->gpu_scroll = 0;
        ui->selected = (ProcessKey){0};
    }
    ui->open_host = position;
    ui->snapshot = position == ALL_HOSTS ? &ui->watch->snapshot : &ui->hosts.items[position];
    ui->history = &ui->histories[MAX(position, 0)];
}

Screen ui_home(const Ui *ui)
{
    return ui->open_host == ALL_HOSTS ? SCREEN_CLUSTER : SCREEN_OVERVIEW;
}

char *ui_search_text(Ui *ui)
{
    return ui->open_host == ALL_HOSTS ? ui->host_search : ui->search;
}

const Filter *ui_filter(const Ui *ui)
{
    const Source *source = ui->watch->source;
    return source_is_cluster(source) ? cluster_filter(source) : &ui->watch->filter;
}

void ui_show(Ui *ui, Screen screen)
{
    ui->screen = screen;
    ui->page_scroll = ui->side_scroll = 0;
}

void ui_move_cursor(Ui *ui, int position)
{
    ui->cursor = CLAMP(position, 0, (int)ui->rows.count - 1);
    const Process *process = ui_current_process(ui);
    ui->selected = process ? process_row_key(process) : (ProcessKey){0};
}

bool ui_is_tagged(const Ui *ui, const Process *process)
{
    ARRAY_EACH (tagged, ui->tagged)
        if (process_has_key(process, tagged->key))
            return true;
    return false;
}

void ui_say(Ui *ui, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ui->message, sizeof ui->message, format, arguments);
    va_end(arguments);
    ui->message_style = style;
    ui->message_until = clock_monotonic() + MESSAGE_SECONDS;
}

void ui_add_hit(Ui *ui, int from, int to, HitKind kind, int value)
{
    ARRAY_ADD(ui->hits, (Hit){(int)ui->frame.count - 1, from, to, kind, value});
}

int scroll_to_show(int scroll, int cursor, int shown, int count)
{
    scroll = MIN(MAX(scroll, cursor - shown + 1), cursor);
    return CLAMP(scroll, 0, count - shown);
}

void ui_free(Ui *ui)
{
    for (size_t i = 0; i < ui->hosts.count; i++)
        history_free(&ui->histories[i]);
    free(ui->histories);
    ARRAY_FREE(ui->host_rows);
    buffer_free(&ui->environment);
    ARRAY_FREE(ui->rows);
    ARRAY_FREE(ui->tagged);
    ARRAY_FREE(ui->targets);
    ARRAY_FREE(ui->menu.items);
    ARRAY_FREE(ui->hits);
    page_free(&ui->frame);
    page_free(&ui->scratch);
    grid_free(&ui->grid);
}
