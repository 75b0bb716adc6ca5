#include "view/report/text_table.h"

#include "base/utf8.h"
#include "view/report/markup.h"
#include "view/text/grid.h"

void text_table_add_columns(TextTable *table, const char *const *titles)
{
    for (; *titles; titles++)
        ARRAY_ADD(table->titles, *titles);
}

void text_table_add(TextTable *table, const char *text)
{
    char clean[1024];
    size_t length = utf8_clean(clean, sizeof clean, text, strlen(text));
    const char *copy = arena_copy(&table->text, clean, length);
    ARRAY_ADD(table->cells, copy ? copy : "?");
}

static void free_table(TextTable *table)
{
    ARRAY_FREE(table->titles);
    ARRAY_FREE(table->cells);
    arena_free(&table->text);
}

void text_table_to_page(TextTable *table, Page *page, int width)
{
    Grid grid = {.gap = 2};
    ARRAY_EACH (title, table->titles)
        grid_add_header(&grid, (const char *[]){*title, NULL});
    ARRAY_EACH (cell, table->cells)
        line_add(grid_add_cell(&grid), STYLE_PLAIN, *cell);
    grid_finish(&grid, page, width);
    free_table(table);
}

void text_table_to_html(TextTable *table, Buffer *out, const char *heading)
{
    markup_add_element(out, "h2", heading);
    buffer_add_text(out, "<div class=\"card grid\"><table><tr>");
    ARRAY_EACH (title, table->titles)
        markup_add_element(out, **title == '<' ? "th class=\"text\"" : "th", *title + 1);
    for (size_t i = 0; i < table->cells.count && table->titles.count; i++) {
        size_t column = i % table->titles.count;
        buffer_add_text(out, column ? "" : "\n<tr>");
        markup_add_element(out, *table->titles.items[column] == '<' ? "td class=\"text\"" : "td",
                           table->cells.items[i]);
    }
    buffer_add_text(out, "</table></div>\n");
    free_table(table);
}
