#include "view/compare/compare.h"
#include "view/compare/tables.h"

enum {
    MOST_ROWS = 16,
    FIGURES_WIDTH = 30 /* of the columns before a kernel's name */
};

void comparison_text_render(Page *page, const Comparison *comparison, int width)
{
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        Line *line = page_add(page);
        line_add(line, STYLE_FAINT, side == BEFORE ? "before: " : "after:  ");
        line_add_clipped(line, STYLE_BOLD, comparison_describe_run(comparison, side).text,
                         width - line->width);
    }
    Buffer caveats = {0};
    comparison_add_caveats(&caveats, comparison);
    for (char *rest = caveats.data, *sentence; rest && *(sentence = strsep(&rest, "\n"));)
        page_add_wrapped(page, page_add(page), STYLE_WARNING, sentence, 0, width);
    buffer_free(&caveats);

    ComparisonTable tables[COMPARISON_MOST_TABLES] = {0};
    size_t count =
        comparison_tables(comparison, MOST_ROWS, MIN(width - FIGURES_WIDTH, 100), tables);
    for (ComparisonTable *table = tables; table < tables + count; table++) {
        page_add(page);
        text_table_to_page(&table->table, page, width);
        if (table->left_out)
            line_printf(page_add(page), STYLE_FAINT, "and %zu more, which the JSON has",
                        table->left_out);
    }
}
