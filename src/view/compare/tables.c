#include "view/compare/tables.h"

#include "base/times.h"
#include "base/utf8.h"
#include "model/kernels/short_names.h"
#include "model/summary/figure_keys.h"

static const char *const side_names[SIDE_COUNT] = {"before", "after"};

/* A report's tenths of a second would hide what a kernel or a phase takes. */
static Worded word(UnitId unit, Value value)
{
    Worded worded = report_word(unit, value);
    if (unit == UNIT_SECONDS && value_or_nan(value) < 10 && value.number > 0)
        text_format(worded.text, sizeof worded.text, "%.3g %s",
                    value.number * (value.number < 0.9995 ? 1000 : 1),
                    value.number < 0.9995 ? "ms" : "s");
    return worded;
}

/* Percentages change by points, and all else by a share of what it was. */
static void add_figures(TextTable *table, UnitId unit, Value before, Value after)
{
    Value change = (unit == UNIT_PERCENT ? figure_change : figure_change_percent)(before, after);
    char text[64] = "";
    if (value_known(change) && fabs(change.number) < 0.05)
        text_copy(text, sizeof text, "same");
    else if (value_known(change) && isinf(change.number))
        text_copy(text, sizeof text, "new");
    else if (value_known(change))
        text_format(text, sizeof text, "%+.1f%s", change.number,
                    unit == UNIT_PERCENT ? " points" : "%");
    text_table_add(table, word(unit, before).text);
    text_table_add(table, word(unit, after).text);
    text_table_add(table, text);
}

static void fill_totals(TextTable *table, const Comparison *comparison)
{
    text_table_add_columns(table, (const char *[]){"<", ">BEFORE", ">AFTER", ">CHANGE", NULL});
    EACH_FIGURE_KEY (figure) {
        Value before = tree_number(comparison->summaries[BEFORE], figure->key);
        Value after = tree_number(comparison->summaries[AFTER], figure->key);
        if (!figure->label ||
            !(figure->is_of_phases_too || value_known(before) || value_known(after)))
            continue;
        text_table_add(table, figure->label);
        add_figures(table, figure->unit, before, after);
    }
}

static void fill_phases(TextTable *table, const Pairs *phases, size_t count)
{
    text_table_add_columns(table,
                           (const char *[]){"<PHASE", "<", ">BEFORE", ">AFTER", ">CHANGE", NULL});
    for (const Pair *phase = phases->items; phase < phases->items + count; phase++) {
        EACH_FIGURE_KEY (figure) {
            if (!figure->is_of_phases_too)
                continue;
            text_table_add(table, figure == figure_keys ? phase->name : "");
            text_table_add(table, figure->label);
            if (phase->records[BEFORE] && phase->records[AFTER]) {
                add_figures(table, figure->unit, tree_number(phase->records[BEFORE], figure->key),
                            tree_number(phase->records[AFTER], figure->key));
                continue;
            }
            TABLE_EACH (record, phase->records)
                text_table_add(table,
                               *record ? word(figure->unit, tree_number(*record, figure->key)).text
                                       : "-");
            text_table_add(table, figure > figure_keys    ? ""
                                  : phase->records[AFTER] ? "new"
                                                          : "gone");
        }
    }
}

static void fill_findings(TextTable *table, const Comparison *comparison, size_t count)
{
    const Pairs *findings = &comparison->findings;
    text_table_add_columns(table,
                           (const char *[]){"<FINDING", ">BEFORE", ">AFTER", "<CHANGE", "<", NULL});
    for (const Pair *kind = findings->items; kind < findings->items + count; kind++) {
        text_table_add(table, kind->name);
        Value before = pair_finding_count(comparison, kind, BEFORE);
        Value after = pair_finding_count(comparison, kind, AFTER);
        text_table_add(table, word(UNIT_COUNT, before).text);
        text_table_add(table, word(UNIT_COUNT, after).text);
        text_table_add(table, value_int(before) == 0 ? "new" : value_int(after) == 0 ? "gone" : "");
        text_table_add(table,
                       tree_text(kind->records[kind->counts[AFTER] ? AFTER : BEFORE], "message"));
    }
}

static void fill_kernels(TextTable *table, const Pairs *kernels, size_t count, int name_width)
{
    text_table_add_columns(table,
                           (const char *[]){">BEFORE", ">AFTER", ">CHANGE", "<KERNEL", NULL});
    const char **names = calloc(2 * count, sizeof *names);
    if (!names)
        return;
    const char **short_names = names + count;
    Arena texts = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = kernels->items[i].name;
    kernel_names_shorten(names, count, name_width, &texts, short_names);
    for (size_t i = 0; i < count; i++) {
        add_figures(table, UNIT_SECONDS, pair_kernel_figure(&kernels->items[i], BEFORE, "seconds"),
                    pair_kernel_figure(&kernels->items[i], AFTER, "seconds"));
        text_table_add(table, short_names[i]);
    }
    arena_free(&texts);
    free((void *)names);
}

size_t comparison_tables(const Comparison *comparison, size_t most_rows, int name_width,
                         ComparisonTable tables[COMPARISON_MOST_TABLES])
{
    const Pairs *lists[] = {&comparison->phases, &comparison->findings, &comparison->kernels};
    const char *headings[] = {"Phases", "Findings", "Kernels whose time changed most"};
    ComparisonTable *next = tables;
    next->heading = "Figures";
    fill_totals(&next++->table, comparison);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        size_t count = MIN(lists[i]->count, most_rows);
        if (!count)
            continue;
        *next = (ComparisonTable){headings[i], .left_out = lists[i]->count - count};
        if (lists[i] == &comparison->kernels)
            fill_kernels(&next->table, lists[i], count, name_width);
        else if (lists[i] == &comparison->phases)
            fill_phases(&next->table, lists[i], count);
        else
            fill_findings(&next->table, comparison, count);
        next++;
    }
    return (size_t)(next - tables);
}

Worded comparison_describe_run(const Comparison *comparison, Side side)
{
    const json_t *summary = comparison->summaries[side];
    Buffer text = {0};
    double start;
    if (json_is_true(json_object_get(summary, "demo")))
        buffer_add_text(&text, "DEMO (made-up data): ");
    buffer_add_text(&text, comparison->paths[side]);
    if (time_parse(tree_text(summary, "start_time"), 0, &start))
        buffer_printf(&text, ", %s", time_format_local("%Y-%m-%d %H:%M", start).text);
    if (value_known(tree_number(summary, "exit_code")))
        buffer_printf(&text, ", exit code %.0f", tree_number(summary, "exit_code").number);
    if (*tree_text(summary, "command"))
        buffer_printf(&text, ": %s", tree_text(summary, "command"));
    Worded worded;
    utf8_clean(worded.text, sizeof worded.text, buffer_text(&text), text.length);
    buffer_free(&text);
    return worded;
}

static void add_gpus(Buffer *out, const json_t *summary)
{
    const json_t *gpus = json_object_get(summary, "gpus");
    const char *raw = tree_text(json_array_get(gpus, 0), "name");
    char name[96];
    utf8_clean(name, sizeof name, raw, strlen(raw));
    buffer_printf(out, "%zu%s%s", json_array_size(gpus), *name ? " " : "", name);
}

static void add_partial_figures(Buffer *out, const json_t *summary, const char *name)
{
    size_t count = 0;
    EACH_FIGURE_KEY (figure) {
        if (!value_known(tree_number(summary, figure->key)) ||
            summary_tree_unknown_percent(summary, figure) <= UNKNOWN_TOLERATED_PERCENT)
            continue;
        if (!count++)
            buffer_printf(out, "The run %s lacks many readings for", name);
        buffer_printf(out, "%s %s", count > 1 ? "," : ":", figure->label);
    }
    buffer_add_text(out, count ? ".\n" : "");
}

void comparison_add_caveats(Buffer *out, const Comparison *comparison)
{
    Buffer gpus[SIDE_COUNT] = {0};
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        const json_t *summary = comparison->summaries[side];
        const char *name = side_names[side];
        if (value_true(tree_number(summary, "samples")))
            add_gpus(&gpus[side], summary);
        else
            buffer_printf(out, "The run %s has no samples, as when there is no driver.\n", name);
        add_partial_figures(out, summary, name);
        if (value_true(tree_number(summary, "exit_code")))
            buffer_printf(out,
                          "The run %s failed, so its figures may be of only a part of the work.\n",
                          name);
        if (json_is_true(json_object_get(summary, "energy_shared")))
            buffer_printf(
                out, "Others used the GPUs of the run %s, and its energy includes theirs.\n", name);
        if (value_true(tree_number(summary, "gap_seconds")))
            buffer_printf(out, "The run %s has gaps, which its means and its energy leave out.\n",
                          name);
        if (json_is_array(json_object_get(summary, "kernels")) &&
            !json_is_array(json_object_get(comparison->summaries[!side], "kernels")))
            buffer_printf(
                out, "Only the run %s has its kernels traced, which may have slowed it.\n", name);
    }
    if (gpus[BEFORE].length && gpus[AFTER].length &&
        !text_equal(buffer_text(&gpus[BEFORE]), buffer_text(&gpus[AFTER])))
        buffer_printf(out, "The GPUs differ: %s before, and %s after.\n",
                      buffer_text(&gpus[BEFORE]), buffer_text(&gpus[AFTER]));
    TABLE_EACH (text, gpus)
        buffer_free(text);
}
