#include "cli/command.h"
#include "codec/json.h"
#include "view/text/cells.h"
#include "view/text/grid.h"

static bool is_wanted(const Options *options, const Scope *scope)
{
    return !options->operand_count || text_equal(options->operands[0], scope->name);
}

static void write_metric(Buffer *text, const Scope *scope, const Metric *metric)
{
    const Unit *unit = unit_get(metric->unit);
    const char *const pairs[][2] = {
        {"scope", scope->name},
        {"key", metric->key},
        {"title", metric->title},
        {"unit", unit->name},
        {"aggregate", metric_aggregate_name(metric->aggregate)},
        {"group", metric_group_name(metric->group)},
        {"help", metric->help},
    };
    json_open(text, '{');
    TABLE_EACH (pair, pairs) {
        json_pair(text, (*pair)[0], (*pair)[1]);
    }
    if (unit->name_count) {
        json_key(text, "values");
        json_open(text, '[');
        for (size_t i = 0; i < unit->name_count; i++)
            json_text(text, unit->names[i]);
        json_close(text, ']');
    }
    json_close(text, '}');
}

static void print_json(const Options *options, Error *error)
{
    Buffer text = {0};
    json_open(&text, '[');
    for (const Scope *const *scope = scopes; *scope; scope++)
        METRIC_EACH (metric, *scope)
            if (is_wanted(options, *scope) && metric->group != GROUP_PRIVATE)
                write_metric(&text, *scope, metric);
    json_close(&text, ']');
    buffer_add_char(&text, '\n');
    console_write(&text, error);
    buffer_free(&text);
}

static void print_table(const Options *options, Error *error)
{
    Output output = options_output(options);
    Grid grid = {.gap = 2};
    grid_add_header(&grid, (const char *[]){"<SCOPE", "<KEY", "<UNIT", "<MEANING", NULL});
    for (const Scope *const *scope = scopes; *scope; scope++) {
        METRIC_EACH (metric, *scope) {
            if (!is_wanted(options, *scope) || metric->group == GROUP_PRIVATE)
                continue;
            line_add(grid_add_cell(&grid), STYLE_FAINT, (*scope)->name);
            line_add(grid_add_cell(&grid), STYLE_ACCENT, metric->key);
            line_add(grid_add_cell(&grid), STYLE_PLAIN, unit_get(metric->unit)->name);
            line_add(grid_add_cell(&grid), STYLE_PLAIN, metric->help);
        }
    }
    Page page = {0};
    grid_finish(&grid, &page, UNLIMITED_WIDTH);
    output_write_page(&output, &page, error);
    page_free(&page);
}

static ErrorKind run_fields(const Options *options, Error *error)
{
    (options->given[OPTION_JSON] ? print_json : print_table)(options, error);
    return error->kind;
}

static const char scope_names[] =
#define SCOPE(name) "|" #name
#include "model/schema/tables.def"
    ;

const Command fields_command = {
    .name = "fields",
    .summary = "Every metric, with its unit and meaning.",
    .options = OPTIONS(OPTION_JSON, OPTIONS_LOOKS),
    .operand = &scope_names[1],
    .examples = "warptop fields process      the columns of 'warptop ps'\n",
    .run = run_fields,
};
