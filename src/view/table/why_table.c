#include "view/table/why_table.h"

#include "view/text/cells.h"
#include "view/text/grid.h"

enum {
    MOST_GROUPS = 12,
    MOST_CHILDREN = 3,
    INDENT = 2
};

static void cell_place(Line *line, const PlaceGroup *group, Style style)
{
    const Stack *place = &group->place;
    Buffer text = {0};
    if (value_known(place->line)) {
        place_word_line(&text, place);
        line_printf(line, style, "%s ", buffer_text(&text));
    }
    line_add(line, STYLE_PLAIN, value_text_or(place->function, ""));
    if (value_known(place->call))
        line_printf(line, STYLE_FAINT, "%s%s", value_known(place->function) ? " > " : "",
                    place->call.text);
    if (!value_known(place->activity))
        line_add(line, STYLE_FAINT, value_text_or(place->name, ""));
    buffer_free(&text);
}

static void add_row(Grid *grid, const char *who, const PlaceGroup *group, bool stands_out)
{
    line_add(grid_add_cell(grid), stands_out ? STYLE_WARNING : STYLE_PLAIN, who);
    line_add(grid_add_cell(grid), STYLE_PLAIN, place_group_doing(group));
    cell_value(grid_add_cell(grid), STYLE_FAINT, UNIT_PERCENT,
               value_percent(group->share, value_number(1)));
    cell_place(grid_add_cell(grid), group, stands_out ? STYLE_WARNING : STYLE_BOLD);
}

static void add_group(Grid *grid, const PlaceGroup *group, bool stands_out)
{
    Buffer who = {0};
    buffer_add_text(&who, "  ");
    if (group->ranks.count)
        numbers_word(&who, "rank", &group->ranks);
    else
        buffer_printf(&who, "pid %d", *group->pids.items);
    add_row(grid, buffer_text(&who), group, stands_out);

    for (size_t i = 0; i < MIN(group->children.count, MOST_CHILDREN); i++) {
        const PlaceGroup *child = &group->children.items[i];
        size_t count = child->pids.count;
        if (place_group_is_idle(child))
            break;
        buffer_clear(&who);
        buffer_printf(&who, "    %zu %s", count,
                      value_int(child->place.activity) == ACTIVITY_LOADING
                          ? (count == 1 ? "worker" : "workers")
                      : count == 1 ? "child"
                                   : "children");
        add_row(grid, buffer_text(&who), child, stands_out);
    }
    buffer_free(&who);
}

static void add_groups(Page *page, const Explanation *job, int width)
{
    Grid grid = {.gap = 2};
    const Align aligns[] = {ALIGN_LEFT, ALIGN_LEFT, ALIGN_RIGHT, ALIGN_LEFT};
    TABLE_EACH (align, aligns)
        grid_add_column(&grid, *align, 0);

    size_t others = 0;
    size_t hidden = 0;
    const char *unread = NULL;
    ARRAY_EACH (group, job->groups) {
        bool stands_out = group->has_suspect && job->outcome == OUTCOME_FINDING;
        if (others++ < MOST_GROUPS || (stands_out && others - hidden <= 2 * (size_t)MOST_GROUPS))
            add_group(&grid, group, stands_out);
        else
            hidden++;
        unread = value_text_or(group->place.unread_reason, unread);
    }
    grid_finish(&grid, page, width);
    if (hidden)
        line_printf(page_add(page), STYLE_FAINT, "  and %zu more places, which --json lists",
                    hidden);
    if (unread) {
        Line *line = page_add(page);
        line_add(line, STYLE_FAINT, "  No stack: ");
        page_add_wrapped(page, line, STYLE_FAINT, unread, INDENT, width);
    }
}

static void add_trace(Page *page, const LaunchTrace *trace, int width)
{
    Buffer text = {0};
    for (TimePart part = 0; trace->ranks.count && part < TIME_PART_COUNT; part++)
        buffer_printf(&text, "%s%s %.0f%%", part ? ", " : "", time_part_name(part),
                      100 * kernel_totals_share(&trace->totals, part));
    if (trace->caveat.length)
        buffer_printf(&text, "%s%s", text.length ? "; " : "", trace->caveat.data);

    Line *line = page_add(page);
    if (trace->ranks.count)
        line_printf(line, STYLE_FAINT,
                    "  Traced %s: ", format_elapsed_in_words(trace->seconds).text);
    else
        line_add(line, STYLE_FAINT, "  No usable trace: ");
    page_add_wrapped(page, line, trace->ranks.count ? STYLE_PLAIN : STYLE_FAINT, buffer_text(&text),
                     INDENT, width);
    buffer_free(&text);
}

void why_table_render(Page *page, const Explanations *explanations, int width)
{
    ARRAY_EACH (job, *explanations) {
        if (job != explanations->items)
            page_add(page);
        Style style = job->outcome == OUTCOME_FINDING   ? finding_style(job->findings.items)
                      : job->outcome == OUTCOME_HEALTHY ? STYLE_GOOD
                                                        : STYLE_BOLD;
        Line *line = page_add(page);
        line_printf(line, style == STYLE_FAINT ? STYLE_WARNING : style,
                    "%s: ", explanation_verdict(job));
        page_add_wrapped(page, line, STYLE_PLAIN, buffer_text(&job->message), 0, width);
        add_groups(page, job, width);
        if (launch_trace_exists(&job->trace))
            add_trace(page, &job->trace, width);
        if (job->cure.length)
            page_add_wrapped(page, page_add(page), STYLE_ACCENT, job->cure.data, 0, width);
        for (size_t i = 1; i < job->findings.count; i++)
            page_add_finding(page, &job->findings.items[i], CURES_NONE, width);
    }
}
