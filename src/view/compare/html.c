#include "view/compare/compare.h"
#include "view/compare/tables.h"
#include "view/report/markup.h"

enum {
    MOST_ROWS = 200,
    NAME_WIDTH = 100,
    AXIS_STEPS = 4
};

static const char *const classes[SIDE_COUNT] = {"before", "after"};

static const json_t *steps_of(const Comparison *comparison, Side side)
{
    return json_object_get(comparison->summaries[side], "timeline");
}

static double seconds_of(const json_t *steps)
{
    Value seconds = tree_number(json_array_get(steps, json_array_size(steps) - 1), "seconds");
    return value_known(seconds) ? seconds.number : 0;
}

/* Both runs begin at the left edge, and the longer one fills the width. */
static void add_overlay(Buffer *out, const Comparison *comparison, const char *key, Chart chart)
{
    double seconds =
        MAX(seconds_of(steps_of(comparison, BEFORE)), seconds_of(steps_of(comparison, AFTER)));
    Timeline timelines[SIDE_COUNT] = {0};
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        markup_fill_timeline(&timelines[side], TIMELINE_BUCKETS, seconds,
                             steps_of(comparison, side), key);
        chart.top = MAX(chart.top, timelines[side].peak);
    }
    buffer_printf(
        out,
        "<figure><figcaption>%s, 0 to %s</figcaption><svg role=\"img\" aria-label=\"%s of "
        "both runs over time\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">",
        chart.title, report_word(chart.unit, value_number(chart.top)).text, chart.title,
        TIMELINE_BUCKETS, CHART_HEIGHT);
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        Edge edge = chart.unit == UNIT_BYTES ? EDGE_HIGH : EDGE_MEAN;
        chart.timeline = &timelines[side];
        buffer_printf(out, "<g class=\"%s\">", classes[side]);
        markup_add_path(out, &chart, TIMELINE_BUCKETS, "class=\"area\"", edge, EDGE_ZERO);
        markup_add_path(out, &chart, TIMELINE_BUCKETS, "class=\"mean\"", edge, edge);
        buffer_add_text(out, "</g>");
    }
    buffer_add_text(out, "</svg><div class=\"axis\">");
    for (int step = 0; step <= AXIS_STEPS; step++)
        markup_add_element(
            out, "span", report_word(UNIT_SECONDS, value_number(seconds * step / AXIS_STEPS)).text);
    buffer_add_text(out, "</div></figure>\n");
}

static void add_timelines(Buffer *out, const Comparison *comparison)
{
    bool has_any = false;
    buffer_add_text(out, "<h2>Over time</h2>");
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        bool has_own = json_array_size(steps_of(comparison, side));
        has_any |= has_own;
        if (!has_own)
            buffer_printf(
                out, "<p class=\"faint\">The run %s has no timeline, as a recording would.</p>",
                classes[side]);
    }
    if (!has_any)
        return;
    buffer_add_text(out, "<div class=\"card overlays\">");
    add_overlay(out, comparison, "sm_percent", (Chart){"SM use", .unit = UNIT_PERCENT, .top = 100});
    add_overlay(out, comparison, "gpu_memory_bytes",
                (Chart){"Memory on all GPUs", .unit = UNIT_BYTES, .top = MIB});
    buffer_add_text(out, "</div>\n");
}

void comparison_html_write(Buffer *out, const Comparison *comparison)
{
    markup_begin_page(out);
    buffer_add_text(out, "<title>Two runs</title><h1>Two runs</h1>");
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        buffer_printf(out, "<p><b class=\"key %s\">%s</b> ", classes[side], classes[side]);
        markup_add_text(out, comparison_describe_run(comparison, side).text);
        buffer_add_text(out, "</p>");
    }
    Buffer caveats = {0};
    comparison_add_caveats(&caveats, comparison);
    markup_add_element(out, "p class=\"warns\"", buffer_text(&caveats));
    buffer_free(&caveats);

    ComparisonTable tables[COMPARISON_MOST_TABLES] = {0};
    size_t count = comparison_tables(comparison, MOST_ROWS, NAME_WIDTH, tables);
    for (ComparisonTable *table = tables; table < tables + count; table++) {
        text_table_to_html(&table->table, out, table->heading);
        if (table->left_out)
            buffer_printf(out, "<p class=\"faint\">%zu more are in the JSON.</p>", table->left_out);
        if (table == tables)
            add_timelines(out, comparison);
    }
    buffer_add_text(out,
                    "<footer class=\"faint\">Made by warptop. Two runs of the same program differ "
                    "too, so a small change may be chance.</footer>\n</html>\n");
}
