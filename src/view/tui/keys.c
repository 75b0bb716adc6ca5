#include "view/tui/keys.h"

#include "base/utf8.h"
#include "view/tui/bindings.h"
#include "view/tui/kernel_screen.h"
#include "view/tui/menu.h"
#include "view/tui/requests.h"
#include "view/tui/time_controls.h"

enum {
    SIDE_STEP = 8,
    CTRL_U = 21
};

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
    for (const Binding *binding = bindings; binding < bindings + binding_count; binding++) {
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
            press(ui, INPUT_ENTER);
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
        press(ui, INPUT_ENTER);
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
    ui->window.seeks_finding = false;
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
