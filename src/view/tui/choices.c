/* The menus that sort, shape and filter the process table, and mute findings. */
#include "view/tui/menu.h"

enum {
    EVERYTHING = -1
};

/* Those on show come first. */
static void add_metrics(Ui *ui, const SortOrder *sort)
{
    ui->table.columns = ui_columns(ui);
    Columns all = ui->table.columns;
    METRIC_EACH (metric, &process_scope)
        if (!columns_include(&all, metric))
            all.items[all.count++] = metric;
    for (size_t i = 0; i < all.count; i++)
        menu_add(ui, (int)(all.items[i] - process_scope.metrics),
                 sort ? all.items[i] == sort->metric : i < ui->table.columns.count, "%-10s %s",
                 all.items[i]->title, all.items[i]->key);
}

void sort_by(Ui *ui, const Metric *metric)
{
    SortOrder *sort = &ui->preferences.sort;
    *sort = sort->metric == metric ? (SortOrder){metric, !sort->descending}
            : metric               ? sort_order_for(metric)
                                   : (SortOrder){NULL, true};
}

static void choose_sort(Ui *ui, const MenuItem *item)
{
    sort_by(ui, item->value == EVERYTHING ? NULL : &process_scope.metrics[item->value]);
}

void menu_open_sort(Ui *ui)
{
    menu_open(ui, "Sort by", choose_sort);
    menu_add(ui, EVERYTHING, !ui->preferences.sort.metric, "(the busiest jobs first)");
    add_metrics(ui, &ui->preferences.sort);
}

static void toggle_column(Ui *ui, const MenuItem *item)
{
    Columns *chosen = &ui->preferences.columns;
    if (item->value == EVERYTHING) {
        chosen->count = 0;
        return;
    }
    const Metric *metric = &process_scope.metrics[item->value];
    if (!columns_include(&ui->table.columns, metric))
        columns_add(&ui->table.columns, metric);
    else if (ui->table.columns.count > 1)
        columns_remove(&ui->table.columns, metric);
    *chosen = ui->table.columns;

    /* The menu stays open, and its items stay in place. */
    ui->menu.title = "Columns";
    ARRAY_EACH (other, ui->menu.items)
        other->checked = other->value != EVERYTHING &&
                         columns_include(chosen, &process_scope.metrics[other->value]);
}

void menu_open_columns(Ui *ui)
{
    menu_open(ui, "Columns", toggle_column);
    menu_add(ui, EVERYTHING, !ui->preferences.columns.count, "(as many as fit)");
    add_metrics(ui, NULL);
    ui->menu.cursor = 0;
}

static void choose_user(Ui *ui, const MenuItem *item)
{
    text_copy(ui->filter.user, sizeof ui->filter.user,
              item->value == EVERYTHING ? "" : item->label);
}

void menu_open_users(Ui *ui)
{
    menu_open(ui, "Show the processes of", choose_user);
    menu_add(ui, EVERYTHING, !ui->filter.user[0], "(everyone)");
    ARRAY_EACH (process, ui->snapshot->processes) {
        const char *user = value_text_or(process->user, NULL);
        ARRAY_EACH (item, ui->menu.items)
            if (user && text_equal(item->label, user))
                user = NULL;
        if (user)
            menu_add(ui, 0, text_equal(user, ui->filter.user), "%s", user);
    }
}

static void choose_gpu(Ui *ui, const MenuItem *item)
{
    ui->filter.gpu = item->value;
}

void menu_open_gpus(Ui *ui)
{
    menu_open(ui, "Show the processes on", choose_gpu);
    menu_add(ui, NO_GPU, ui->filter.gpu == NO_GPU, "(every GPU)");
    ARRAY_EACH (gpu, ui->snapshot->gpus) {
        int index = value_int(gpu->index);
        menu_add(ui, index, index == ui->filter.gpu, "%d %s", index, value_text_or(gpu->name, ""));
    }
}

static void toggle_mute(Ui *ui, const MenuItem *item)
{
    mutes_toggle(&ui->mutes, ui->prompt.findings.items[item->value]);
    ui_open_host(ui, ui->cluster.open);
}

void menu_open_mutes(Ui *ui)
{
    const Snapshot *whole = time_window_snapshot(&ui->window, ui->cluster.open);
    if (!whole->findings.count) {
        ui_say(ui, STYLE_PLAIN, "There is no finding to mute.");
        return;
    }
    menu_open(ui, "Mute, or show again (*)", toggle_mute);
    ui->prompt.findings.count = 0;
    ARRAY_EACH (finding, whole->findings)
        if (ARRAY_ADD(ui->prompt.findings, mute_for(finding)))
            menu_add(ui, (int)ui->prompt.findings.count - 1, mutes_hide(&ui->mutes, finding), "%s",
                     value_text_or(finding->message, "?"));
    ui->menu.cursor = 0;
}
