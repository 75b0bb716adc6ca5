/* A list to choose from, which lies over the left of the screen; and the overview's menus. */
#pragma once

#include "view/tui/ui.h"

void menu_open(Ui *ui, const char *title, void (*choose)(Ui *, const MenuItem *));

/* A checked item also takes the cursor. */
PRINTF_LIKE(4) void menu_add(Ui *ui, int value, bool checked, const char *format, ...);

/* Takes every key while a menu is open. */
void menu_handle_key(Ui *ui, int key);

void menu_open_sort(Ui *ui);
void menu_open_columns(Ui *ui);
void menu_open_users(Ui *ui);
void menu_open_gpus(Ui *ui);
void menu_open_mutes(Ui *ui);

/* Sorts by a process metric, or with NULL the busiest first; or the other way round if the rows are
 * sorted so already. */
void sort_by(Ui *ui, const Metric *metric);

/* How far a key moves a cursor through pages of `page` rows; 0 for other keys. */
int key_distance(int key, int page);
