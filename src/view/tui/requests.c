#include "view/tui/requests.h"

#include "base/utf8.h"
#include "model/commands/secrets.h"
#include "view/tui/menu.h"

#include <signal.h>

static const struct {
    int number;
    const char *name, *effect;
} signals[] = {
    {SIGTERM, "TERM", "ask it to end"},   {SIGINT, "INT", "as Ctrl-C"},
    {SIGKILL, "KILL", "end it at once"},  {SIGHUP, "HUP", "hang up"},
    {SIGSTOP, "STOP", "freeze it"},       {SIGCONT, "CONT", "let it go on"},
    {SIGUSR1, "USR1", "its own meaning"}, {SIGUSR2, "USR2", "its own meaning"},
};

static const char *signal_name(int number)
{
    TABLE_EACH (row, signals)
        if (row->number == number)
            return row->name;
    return "?";
}

/* The process that a key acts on; false, after saying why, if there is no such local process. */
static bool find_target(Ui *ui, Chosen *target)
{
    const Process *current = ui->gpus.focused ? NULL : ui_current_process(ui);
    *target = ui->screen != SCREEN_OVERVIEW ? ui->page.subject
              : current                     ? chosen_process(current)
                                            : (Chosen){0};
    if (!target->key.pid)
        ui_say(ui, STYLE_WARNING, "No process is selected.");
    else if (target->key.start_ticks < 0)
        ui_say(ui, STYLE_WARNING,
               "Refused: pid %d is unresolved, and could be another process here.",
               target->key.pid);
    return target->key.pid && target->key.start_ticks >= 0;
}

static Process process_named(const Chosen *target)
{
    return (Process){.pid = value_number(target->key.pid),
                     .start_ticks = value_number(target->key.start_ticks),
                     .resolved = value_number(true)};
}

static bool may_signal(Ui *ui)
{
    bool is_local = ui->watch->source->methods->send_signal;
    if (ui->options->readonly)
        ui_say(ui, STYLE_WARNING, "Tags and signals are off under --readonly.");
    else if (!is_local)
        ui_say(ui, STYLE_WARNING, "Tags and signals are only for live processes on this machine.");
    else if (ui->window.is_back)
        ui_say(ui, STYLE_WARNING, "Tags and signals are for the present, which Esc goes back to.");
    return is_local && !ui->options->readonly && !ui->window.is_back;
}

void requests_toggle_tag(Ui *ui)
{
    Chosen target;
    if (!may_signal(ui) || !find_target(ui, &target))
        return;
    Process process = process_named(&target);
    if (ui_is_tagged(ui, &process))
        ARRAY_KEEP(tagged, ui->table.tagged, !process_has_key(&process, tagged->key));
    else
        ARRAY_ADD(ui->table.tagged, target);
    ui_move_cursor(ui, ui->table.cursor + 1);
}

static void await_confirmation(Ui *ui, const MenuItem *item)
{
    ui->prompt.pending_signal = item->value;
}

void requests_choose_signal(Ui *ui)
{
    if (!may_signal(ui))
        return;

    /* The targets are fixed now, so rows that move while the user decides change nothing. */
    Chosen target;
    ui->prompt.targets.count = 0;
    if (ui->screen == SCREEN_OVERVIEW)
        ARRAY_EACH (tagged, ui->table.tagged)
            ARRAY_ADD(ui->prompt.targets, *tagged);
    if (!ui->prompt.targets.count &&
        !(find_target(ui, &target) && ARRAY_ADD(ui->prompt.targets, target)))
        return;

    menu_open(ui, "Send a signal", await_confirmation);
    TABLE_EACH (row, signals)
        menu_add(ui, row->number, false, "%-5s %s", row->name, row->effect);
}

void requests_describe_pending(const Ui *ui, Line *line)
{
    Line targets = {0};
    if (ui->prompt.targets.count > 1)
        line_printf(&targets, STYLE_BAD, "%zu processes: ", ui->prompt.targets.count);
    ARRAY_EACH (target, ui->prompt.targets)
        line_printf(&targets, STYLE_BAD, "%s%d (%s)",
                    target == ui->prompt.targets.items ? "" : ", ", target->key.pid, target->label);

    const char *question = "? y/N";
    line_printf(line, STYLE_BAD, "Send SIG%s to ", signal_name(ui->prompt.pending_signal));
    line_append_clipped(line, &targets, ui->width - line->width - text_width(question));
    line_add(line, STYLE_BOLD, question);
    line_free(&targets);
}

void requests_answer(Ui *ui, bool confirmed)
{
    int number = ui->prompt.pending_signal;
    ui->prompt.pending_signal = 0;
    if (!confirmed) {
        ui_say(ui, STYLE_PLAIN, "No signal was sent.");
        return;
    }

    Source *source = ui->watch->source;
    Error error = {0};
    size_t sent = 0;
    ARRAY_EACH (target, ui->prompt.targets) {
        Process process = process_named(target);
        sent += source->methods->send_signal(source, &process, number, &error);
    }
    ui->table.tagged.count = 0;
    if (sent == ui->prompt.targets.count)
        ui_say(ui, STYLE_GOOD, "Sent SIG%s to %zu process%s.", signal_name(number), sent,
               sent == 1 ? "" : "es");
    else
        ui_say(ui, STYLE_BAD, "Sent SIG%s to %zu of %zu: %s.", signal_name(number), sent,
               ui->prompt.targets.count, error_text(&error).text);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Keeps the entries sorted, cleaned and masked. */
static void keep_environment(Ui *ui, const Buffer *raw)
{
    ARRAY(const char *) entries = {0};
    for (size_t at = 0; at < raw->length; at += strlen(raw->data + at) + 1)
        if (raw->data[at])
            ARRAY_ADD(entries, raw->data + at);
    ARRAY_SORT(entries, by_text);

    buffer_clear(&ui->page.environment);
    ARRAY_EACH (entry, entries) {
        char clean[SNAPSHOT_TEXT_LIMIT];
        utf8_clean(clean, sizeof clean, *entry, strlen(*entry));
        secrets_mask_variable(&ui->page.environment, clean);
        buffer_add_char(&ui->page.environment, '\0');
    }
    ARRAY_FREE(entries);
}

void requests_show_environment(Ui *ui)
{
    Source *source = ui->watch->source;
    Chosen target;
    if (!source->methods->read_environment) {
        ui_say(ui, STYLE_WARNING, "Environments are only for live processes on this machine.");
        return;
    }
    if (!find_target(ui, &target))
        return;

    Process process = process_named(&target);
    Buffer raw = {0};
    Error error = {0};
    if (source->methods->read_environment(source, &process, &raw, &error)) {
        keep_environment(ui, &raw);
        ui->page.subject = target;
        ui_show(ui, SCREEN_ENVIRONMENT);
    } else {
        ui_say(ui, STYLE_WARNING, "%s", error_text(&error).text);
    }
    buffer_free(&raw);
}
