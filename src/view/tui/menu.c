#include "view/tui/menu.h"

#include "base/utf8.h"
#include "view/tui/draw.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    FAR = 1000000,
    TOP = 1
};

int key_distance(int key, int page)
{
    switch (key) {
    case INPUT_UP:
        return -1;
    case INPUT_DOWN:
        return 1;
    case INPUT_PAGE_UP:
        return -MAX(page, 1);
    case INPUT_PAGE_DOWN:
        return MAX(page, 1);
    case INPUT_HOME:
        return -FAR;
    case INPUT_END:
        return FAR;
    default:
        return 0;
    }
}

void menu_open(Ui *ui, const char *title, void (*choose)(Ui *, const MenuItem *))
{
    ui->menu = (Menu){.title = title, .items = ui->menu.items, .choose = choose};
    ui->menu.items.count = 0;
}

void menu_add(Ui *ui, int value, bool checked, const char *format, ...)
{
    MenuItem item = {.value = value, .checked = checked};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item.label, sizeof item.label, format, arguments);
    va_end(arguments);
    if (ARRAY_ADD(ui->menu.items, item) && checked)
        ui->menu.cursor = (int)ui->menu.items.count - 1;
}

static void jump_to_initial(Menu *menu, int key)
{
    for (size_t step = 1; key < 128 && step <= menu->items.count; step++) {
        size_t position = ((size_t)menu->cursor + step) % menu->items.count;
        if (tolower((unsigned char)menu->items.items[position].label[0]) == tolower(key)) {
            menu->cursor = (int)position;
            return;
        }
    }
}

void menu_handle_key(Ui *ui, int key)
{
    Menu *menu = &ui->menu;
    if (key == INPUT_ESCAPE || key == 'q' || !menu->items.count) {
        menu->title = NULL;
    } else if (key == INPUT_ENTER || key == ' ') {
        MenuItem chosen = menu->items.items[menu->cursor];
        menu->title = NULL;
        menu->choose(ui, &chosen);
    } else {
        menu->cursor =
            CLAMP(menu->cursor + key_distance(key, ui->height / 2), 0, (int)menu->items.count - 1);
        jump_to_initial(menu, key);
    }
}

static void lay_over(Ui *ui, int y, const Line *content, int width)
{
    if (y >= (int)ui->frame.page.count - 1)
        return;
    Line *under = &ui->frame.page.lines.items[y];
    Line merged = {0};
    line_append_clipped(&merged, content, width);
    line_pad(&merged, width);
    line_add(&merged, STYLE_FAINT, "│");
    line_append_part(&merged, under, merged.width, ui->width - merged.width);
    line_free(under);
    *under = merged;
}

void draw_menu(Ui *ui)
{
    Menu *menu = &ui->menu;
    int count = (int)menu->items.count;
    int top = ui->height > 6 ? TOP : 0;
    int shown = CLAMP(ui->height - top - 2, 1, count);
    int width = text_width(menu->title) + 2;
    ARRAY_EACH (item, menu->items)
        width = MAX(width, text_width(item->label) + 4);
    width = MIN(width, ui->width - 1);
    menu->scroll = scroll_to_show(menu->scroll, menu->cursor, shown, count);

    ui->frame.hits.count = 0;
    Line line = {0};
    line_printf(&line, STYLE_BOLD, " %s", menu->title);
    lay_over(ui, top, &line, width);
    for (int i = menu->scroll; i < MIN(menu->scroll + shown, count); i++) {
        const MenuItem *item = &menu->items.items[i];
        Style style = i == menu->cursor ? STYLE_INVERSE : STYLE_PLAIN;
        int y = top + 1 + i - menu->scroll;
        line_clear(&line);
        line_printf(&line, style, " %c %s", item->checked ? '*' : ' ', item->label);
        line_repeat(&line, style, " ", width - line.width);
        lay_over(ui, y, &line, width);
        ARRAY_ADD(ui->frame.hits, (Hit){y, 0, width, HIT_MENU_ITEM, i});
    }
    line_clear(&line);
    line_repeat(&line, STYLE_FAINT, "─", width);
    lay_over(ui, top + 1 + shown, &line, width);
    line_free(&line);
}
