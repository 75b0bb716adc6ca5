/* The menus that sort, shape and filter the process table. */
#include "view/tui/menu.h"

enum {
    EVERYTHING = -1
};

/* Those on show come first. */
static void add_metrics(Ui *ui, const Metric *only_checked)
{
    Columns all = ui->table.columns;
    METRIC_EACH (metric, &process_scope)
        if (!columns_include(&all, metric))
            all.items[all.count++] = metric;
    for (size_t i = 0; i < all.count; i++)
        menu_add(ui, (int)(all.items[i] - process_scope.metrics),
                 only_checked ? all.items[i] == only_checked : i < ui->table.columns.count,
                 "%-10s %s", all.items[i]->title, all.items[i]->key);
}

void sort_by(Ui *ui, const Metric *metric)
{
    SortOrder *sort = &ui->preferences.sort;
    *sort =
        sort->metric == metric ? (SortOrder){metric, !sort->descending} : sort_order_for(metric);
}

static void choose_sort(Ui *ui, const MenuItem *item)
{
    sort_by(ui, &process_scope.metrics[item->value]);
}

void menu_open_sort(Ui *ui)
{
    menu_open(ui, "Sort by", choose_sort);
    add_metrics(ui, ui->preferences.sort.metric);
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
