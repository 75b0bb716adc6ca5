#include "view/report/display.h"

#include "base/utf8.h"
#include "codec/stack_summary_json.h"
#include "codec/summary_tree.h"
#include "model/commands/command.h"
#include "view/report/figures.h"
#include "view/report/markup.h"
#include "view/report/places.h"
#include "view/text/cells.h"
#include "view/text/grid.h"
#include "view/text/palette.h"

enum {
    LONGEST_COMMAND = 60,
    MOST_PLOTS = 16
};

/* A table's columns end in a zeroed one. Titles are as for a Grid. */
typedef struct {
    const char *title, *key;
    UnitId unit;
    const char *whole_key; /* for "part / whole" */
} Column;

static const Column snapshot_gpus[] = {
    {">GPU", "index", UNIT_ID},
    {"<Name", "name", UNIT_TEXT},
    {">Util", "util_percent", UNIT_PERCENT},
    {">Memory", "memory_used_bytes", UNIT_BYTES, "memory_total_bytes"},
    {">Temp", "temperature_celsius", UNIT_CELSIUS},
    {">Power", "power_watts", UNIT_WATTS, "power_limit_watts"},
    {0},
};
static const Column snapshot_processes[] = {
    {">GPU", "gpu", UNIT_ID},
    {">PID", "pid", UNIT_COUNT},
    {"<User", "user", UNIT_TEXT},
    {">SM", "sm_percent", UNIT_PERCENT},
    {">GPU memory", "gpu_memory_bytes", UNIT_BYTES},
    {"<Command", "command", UNIT_TEXT},
    {0},
};
static const Column summary_totals[] = {
    {">Time", "seconds", UNIT_SECONDS},
    {">Peak GPU memory", "gpu_memory_peak_per_gpu_bytes", UNIT_BYTES},
    {">Mean SM", "sm_percent_mean", UNIT_PERCENT},
    {">Idle", "idle_percent", UNIT_PERCENT},
    {">Energy", "energy_joules", UNIT_JOULES},
    {0},
};
static const Column summary_gpus[] = {
    {">GPU", "index", UNIT_ID},
    {"<Name", "name", UNIT_TEXT},
    {">Mean util", "util_percent_mean", UNIT_PERCENT},
    {">Peak memory, by anyone", "memory_used_peak_bytes", UNIT_BYTES, "memory_total_bytes"},
    {">Mean power", "power_watts_mean", UNIT_WATTS},
    {0},
};
static const Column summary_processes[] = {
    {">GPU", "gpu", UNIT_ID},
    {">PID", "pid", UNIT_COUNT},
    {">Mean SM", "sm_percent_mean", UNIT_PERCENT},
    {">Peak GPU memory", "gpu_memory_peak_bytes", UNIT_BYTES},
    {"<Command", "command", UNIT_TEXT},
    {0},
};

typedef struct {
    Buffer *out;
    bool as_html;
    bool spans_hosts;
} Display;

typedef struct {
    char text[1024];
} Clean;

static Clean clean(const char *raw)
{
    Clean result;
    utf8_clean(result.text, sizeof result.text, raw ? raw : "?", raw ? strlen(raw) : 1);
    return result;
}

static Clean text_at(const json_t *record, const char *key)
{
    return clean(json_string_value(json_object_get(record, key)));
}

static size_t count_at(const json_t *record, const char *key)
{
    return json_array_size(json_object_get(record, key));
}

static Worded word(UnitId unit, Value value)
{
    return value_known(value) ? report_word(unit, value) : (Worded){"?"};
}

static bool used_no_gpu(const json_t *summary)
{
    return summary_tree_has_finding(summary, "gpu_unused");
}

/* An older summary has only the sum over the GPUs. */
static void add_peaks(Buffer *text, const json_t *summary)
{
    Value on_one = tree_number(summary, "gpu_memory_peak_per_gpu_bytes");
    Value on_all = tree_number(summary, "gpu_memory_peak_bytes");
    buffer_add_text(text, word(UNIT_BYTES, value_known(on_one) ? on_one : on_all).text);
    if (value_or_nan(on_all) > value_or_nan(on_one))
        buffer_printf(text, " on one, %s on all", word(UNIT_BYTES, on_all).text);
}

static void add_cell(const Display *display, Line *cell, const Column *column, const json_t *row)
{
    Buffer text = {0};
    if (column->unit == UNIT_ID && display->spans_hosts)
        buffer_printf(&text, "%s:", text_at(row, "host").text);
    if (text_equal(column->key, "command"))
        command_shorten(&text, text_at(row, column->key).text, LONGEST_COMMAND, NULL, 0);
    else if (column->unit == UNIT_TEXT)
        buffer_add_text(&text, text_at(row, column->key).text);
    else if (text_equal(column->key, "gpu_memory_peak_per_gpu_bytes"))
        add_peaks(&text, row);
    else
        buffer_add_text(&text, word(column->unit, tree_number(row, column->key)).text);

    if (column->whole_key)
        buffer_printf(&text, " / %s", word(column->unit, tree_number(row, column->whole_key)).text);
    if (column->unit == UNIT_JOULES && json_is_true(json_object_get(row, "energy_shared")))
        buffer_add_text(&text, " (shared)");
    if (text_equal(column->key, "name") && json_object_get(row, "state") &&
        !text_equal(text_at(row, "state").text, "ok"))
        buffer_printf(&text, " (%s)", text_at(row, "state").text);
    line_add(cell, STYLE_PLAIN, buffer_text(&text));
    buffer_free(&text);
}

static void add_titles(Grid *grid, const Column *columns)
{
    for (const Column *column = columns; column->title; column++)
        grid_add_header(grid, (const char *[]){column->title, NULL});
}

static void finish_table(const Display *display, Grid *grid)
{
    Page page = {0};
    if (grid->cells.count <= grid->columns.count) {
        grid_free(grid);
    } else if (display->as_html) {
        markup_add_grid(display->out, grid);
    } else {
        page_add(&page);
        grid_finish(grid, &page, UNLIMITED_WIDTH);
        page_to_text(display->out, &page, 0);
    }
    page_free(&page);
}

static void add_table(const Display *display, const Column *columns, const json_t *rows)
{
    Grid grid = {.gap = 2};
    add_titles(&grid, columns);
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (const Column *column = columns; column->title; column++)
            add_cell(display, grid_add_cell(&grid), column, json_array_get(rows, i));
    finish_table(display, &grid);
}

static void add_totals_row(const Display *display, Grid *grid, const char *name,
                           const json_t *summary)
{
    line_add(grid_add_cell(grid), STYLE_PLAIN, clean(name).text);
    for (const Column *column = summary_totals; column->title; column++) {
        if (column->unit != UNIT_SECONDS && used_no_gpu(summary))
            line_add(grid_add_cell(grid), STYLE_PLAIN, "-");
        else
            add_cell(display, grid_add_cell(grid), column, summary);
    }
}

/* A row for the whole, unless that is NULL, and one for each of the summaries in `parts`. */
static void add_totals(const Display *display, const char *title, const json_t *whole,
                       json_t *parts)
{
    Grid grid = {.gap = 2};
    grid_add_header(&grid, (const char *[]){json_object_size(parts) ? title : "<", NULL});
    add_titles(&grid, summary_totals);
    if (whole)
        add_totals_row(display, &grid, "all", whole);
    const char *name;
    json_t *part;
    json_object_foreach (parts, name, part)
        add_totals_row(display, &grid, name, part);
    finish_table(display, &grid);
}

static void add_line(const Display *display, const char *tag, const char *mark, const char *text)
{
    Buffer line = {0};
    buffer_printf(&line, "%s%s", mark, text);
    if (display->as_html)
        markup_add_element(display->out, tag, buffer_text(&line));
    else
        buffer_printf(display->out, "%s\n", buffer_text(&line));
    buffer_free(&line);
}

static void add_title(const Display *display, bool is_demo, const char *text)
{
    add_line(display, "div style=\"font-weight:bold\"", is_demo ? "DEMO (made-up data): " : "",
             text);
}

static void add_note(const Display *display, bool warns, const char *text)
{
    add_line(display, "div", warns ? "! " : "note: ", text);
}

static void add_findings(const Display *display, const json_t *record)
{
    for (size_t i = 0; i < count_at(record, "findings"); i++) {
        const json_t *finding = json_array_get(json_object_get(record, "findings"), i);
        bool is_unused = text_equal(text_at(finding, "kind").text, "gpu_unused");
        add_note(display, !text_equal(text_at(finding, "severity").text, "notice"),
                 is_unused ? "No GPU was used." : text_at(finding, "message").text);
    }
}

static void add_detail(const Display *display, const char *text)
{
    if (*text)
        add_line(display, "div style=\"opacity:.7\"", display->as_html ? "" : "  ", text);
}

static bool has_failed(const json_t *summary)
{
    return value_true(tree_number(summary, "exit_code"));
}

static void add_departure(const Display *display, const json_t *summary)
{
    const json_t *departure = json_object_get(summary, "first_to_leave");
    if (!json_is_object(departure))
        return;
    add_note(display, has_failed(summary), text_at(departure, "message").text);
    add_detail(display, text_at(departure, "memory_message").text);
}

static void add_place_table(const Display *display, const PlaceTable *table)
{
    buffer_add_text(display->out, display->as_html ? "" : "\n");
    add_line(display, "div style=\"font-weight:bold;margin-top:.8em\"", "", table->title);
    add_detail(display, table->remark);
    Grid grid = {.gap = 2};
    place_table_fill(table, &grid);
    finish_table(display, &grid);
}

static void add_stacks(const Display *display, const json_t *summary)
{
    StackSummary stacks = {0};
    PlaceTable tables[MOST_PLACE_TABLES];
    stack_summary_json_read(&stacks, json_object_get(summary, "stacks"));
    size_t count = report_place_tables(&stacks, has_failed(summary), tables);
    for (size_t i = 0; i < count; i++)
        add_place_table(display, &tables[i]);
    if (stacks.unread_reason[0]) {
        add_note(display, true, report_unread(&stacks).text);
        add_detail(display, stacks.unread_cure);
    }
    stack_summary_free(&stacks);
}

static void add_plot(Buffer *out, const json_t *steps, const char *key, Chart chart)
{
    const json_t *last = json_array_get(steps, json_array_size(steps) - 1);
    size_t count = MIN(json_array_size(steps), TIMELINE_BUCKETS);
    Timeline timeline = {0};
    markup_fill_timeline(&timeline, count, value_or_nan(tree_number(last, "seconds")), steps, key);
    chart.timeline = &timeline;
    while (chart.top < timeline.peak && chart.unit == UNIT_BYTES)
        chart.top *= 2;
    markup_add_plot(out, &chart, count, word(chart.unit, tree_number(last, key)).text,
                    word(UNIT_SECONDS, tree_number(last, "seconds")).text);
}

static void add_plots(const Display *display, const json_t *record)
{
    const json_t *steps = json_object_get(record, "timeline");
    if (!display->as_html || !json_array_size(steps))
        return;
    add_plot(display->out, steps, "sm_percent", (Chart){"SM", "#2a9d6f", UNIT_PERCENT, .top = 100});
    add_plot(display->out, steps, "gpu_memory_bytes",
             (Chart){"GPU memory", "#4a86d8", UNIT_BYTES, .top = KIB});
}

static void add_snapshot(Display *display, const json_t *snapshot)
{
    const json_t *host = json_object_get(snapshot, "host");
    char title[512];
    text_format(title, sizeof title, "%s, driver %s, %s", text_at(host, "name").text,
                text_at(host, "driver_version").text, text_at(snapshot, "time").text);
    add_title(display, text_equal(text_at(snapshot, "source").text, "demo"), clean(title).text);
    add_table(display, snapshot_gpus, json_object_get(snapshot, "gpus"));
    add_table(display, snapshot_processes, json_object_get(snapshot, "processes"));
    add_findings(display, snapshot);
    if (json_is_string(json_object_get(host, "pid_notice")))
        add_note(display, true, text_at(host, "pid_notice").text);
}

static void add_summary(Display *display, const json_t *summary)
{
    const json_t *first = json_array_get(json_object_get(summary, "gpus"), 0);
    const char *tables[] = {"gpus", "processes"};
    TABLE_EACH (table, tables)
        for (size_t i = 0; i < count_at(summary, *table); i++)
            display->spans_hosts |= !json_equal(
                json_object_get(json_array_get(json_object_get(summary, *table), i), "host"),
                json_object_get(first, "host"));

    char title[64];
    double samples = value_or_nan(tree_number(summary, "samples"));
    text_format(title, sizeof title, "GPU use, from %.0f sample%s", samples,
                samples == 1 ? "" : "s");
    add_title(display, json_is_true(json_object_get(summary, "demo")), title);
    if (count_at(summary, "processes"))
        add_plots(display, summary);
    add_totals(display, "<Phase", summary, json_object_get(summary, "phases"));
    add_table(display, summary_gpus, json_object_get(summary, "gpus"));
    add_table(display, summary_processes, json_object_get(summary, "processes"));
    add_departure(display, summary);
    add_findings(display, summary);
    if (!first && !count_at(summary, "processes") && !used_no_gpu(summary))
        add_note(display, true,
                 "Whether a GPU was used is unknown: its processes could not be read or named.");
    add_stacks(display, summary);
}

static void add_overview(const Display *display, const json_t *document)
{
    json_t *workers = json_object_get(document, "workers");
    add_title(display, false, text_at(document, "title").text);
    add_plots(display, document);
    add_totals(display, "<Worker", NULL, workers);
    for (size_t i = 0; i < count_at(document, "notes"); i++)
        add_note(
            display, true,
            clean(json_string_value(json_array_get(json_object_get(document, "notes"), i))).text);

    size_t plotted = 0;
    const char *name;
    json_t *worker;
    json_object_foreach (workers, name, worker) {
        if (display->as_html && count_at(worker, "processes") && plotted++ < MOST_PLOTS) {
            add_title(display, false, clean(name).text);
            add_plots(display, worker);
        }
    }
}

void display_write(Buffer *out, const json_t *document, bool as_html)
{
    Display display = {out, as_html};
    buffer_add_text(out, as_html ? "<div>" : "");
    if (json_object_get(document, "host"))
        add_snapshot(&display, document);
    else if (json_object_get(document, "samples"))
        add_summary(&display, document);
    else
        add_overview(&display, document);
    buffer_add_text(out, as_html ? "</div>" : "");
}
