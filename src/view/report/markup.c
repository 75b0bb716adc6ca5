#include "view/report/markup.h"

#include "base/format.h"
#include "codec/summary_tree.h"
#include "view/report/figures.h"

void markup_begin_page(Buffer *out)
{
    static const unsigned char start[] = {
#include "page.html.inc"
    };
    buffer_add(out, start, sizeof start);
}

void markup_add_text(Buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_add_char(out, *text);
    }
}

void markup_add_element(Buffer *out, const char *tag, const char *text)
{
    buffer_printf(out, "<%s>", tag);
    markup_add_text(out, text);
    buffer_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static Formatted height_of(const Chart *chart, size_t bucket, Edge edge)
{
    const Bucket *point = &chart->timeline->buckets[bucket];
    double values[] = {0, point->low, point->mean, point->high};
    return format_decimal(CHART_HEIGHT * (1 - values[edge] / chart->top), 1);
}

void markup_add_path(Buffer *out, const Chart *chart, size_t count, const char *attributes,
                     Edge upper, Edge lower)
{
    const Bucket *buckets = chart->timeline->buckets;
    buffer_printf(out, "<path %s d=\"", attributes);
    for (size_t first = 0, end = 0; first < count; first = end + 1) {
        for (end = first; end < count && buckets[end].seconds > 0; end++)
            buffer_printf(out, end == first ? "M%zu %sh1" : "L%zu %sh1", end,
                          height_of(chart, end, upper).text);
        for (size_t i = end; lower != upper && i-- > first;)
            buffer_printf(out, "V%sh-1", height_of(chart, i, lower).text);
    }
    buffer_add_text(out, "\"/>");
}

/* Each step holds from the end of the one before. */
void markup_fill_timeline(Timeline *timeline, size_t count, double seconds, const json_t *steps,
                          const char *key)
{
    for (size_t i = 0, first = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        double share = value_or_nan(tree_number(step, "seconds")) / seconds;
        size_t end = share >= 0 && share < 1 ? (size_t)(share * (double)count + 0.5) : count;
        end = MAX(end, 1);
        timeline_add(timeline, MIN(first, end - 1), end - 1, tree_number(step, key), 1);
        first = end;
    }
}

void markup_add_grid(Buffer *out, Grid *grid)
{
    buffer_add_text(out, "<table style=\"margin:.6em "
                         "0;border-collapse:collapse;font-variant-numeric:tabular-nums\">");
    Buffer text = {0};
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t column = i % grid->columns.count;
        Style style = STYLE_PLAIN;
        buffer_clear(&text);
        Span run;
        for (size_t cursor = 0; line_next_run(&grid->cells.lines.items[i], &cursor, &style, &run);)
            buffer_add(&text, run.start, run.length);

        char tag[64];
        text_format(tag, sizeof tag, "%s style=\"padding:.2em .8em;text-align:%s\"",
                    i < grid->columns.count ? "th" : "td",
                    grid->columns.items[column].align == ALIGN_LEFT ? "left" : "right");
        buffer_add_text(out, column ? "" : "<tr>");
        markup_add_element(out, tag, buffer_text(&text));
    }
    buffer_add_text(out, "</table>");
    buffer_free(&text);
    grid_free(grid);
}

void markup_add_plot(Buffer *out, const Chart *chart, size_t count, const char *latest,
                     const char *length)
{
    buffer_printf(out,
                  "<div style=\"display:inline-block;width:340px;margin:.5em 1.5em 0 "
                  "0;font-size:12px\">%s, latest %s"
                  "<svg role=\"img\" aria-label=\"%s over time\" viewBox=\"0 0 %zu %d\" "
                  "preserveAspectRatio=\"none\" "
                  "style=\"display:block;width:340px;height:96px;overflow:visible;border:solid "
                  "#8884;border-width:1px 0\" fill=\"%s\" stroke=\"%s\">",
                  chart->title, latest, chart->title, count, CHART_HEIGHT, chart->class,
                  chart->class);
    markup_add_path(out, chart, count, "stroke=\"none\" opacity=\".2\"", EDGE_HIGH, EDGE_ZERO);
    markup_add_path(out, chart, count,
                    "fill=\"none\" stroke-width=\"2\" vector-effect=\"non-scaling-stroke\"",
                    EDGE_HIGH, EDGE_HIGH);
    buffer_printf(out,
                  "</svg><div "
                  "style=\"display:flex;justify-content:space-between;opacity:.7\"><span>0 s</span>"
                  "<span>scale 0 to %s</span><span>%s</span></div></div>",
                  report_word(chart->unit, value_number(chart->top)).text, length);
}

void markup_add_rest(Buffer *out, size_t count)
{
    if (count)
        buffer_printf(
            out, "<p class=\"faint\">%zu more are in <code>warptop report --json</code>.</p>\n",
            count);
}
