#include "codec/comparison.h"

#include "base/index.h"
#include "codec/json.h"
#include "model/snapshot/snapshot.h"
#include "model/summary/figure_keys.h"

static void add_record(Pairs *pairs, Index *index, const char *name, Side side,
                       const json_t *record)
{
    Key key = KEY(key_text(name));
    if (!index_has(index, key) && ARRAY_ADD(*pairs, (Pair){name}))
        index_add(index, key, pairs->count - 1);
    size_t position = index_find(index, key);
    if (position < pairs->count && !pairs->items[position].counts[side]++)
        pairs->items[position].records[side] = record;
}

/* A member of the summaries is a list of records that have `name_key`, or maps names to records. */
static void pair_up(Pairs *pairs, const Comparison *comparison, const char *member,
                    const char *name_key)
{
    Index index = {0};
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        json_t *records = json_object_get(comparison->summaries[side], member);
        size_t position;
        const char *name;
        json_t *record;
        json_array_foreach (name_key ? records : NULL, position, record)
            add_record(pairs, &index, tree_text(record, name_key), side, record);
        json_object_foreach (records, name, record)
            add_record(pairs, &index, name, side, record);
    }
    index_free(&index);
}

Value pair_kernel_figure(const Pair *kernel, Side side, const char *key)
{
    return kernel->records[side] ? tree_number(kernel->records[side], key) : value_number(0);
}

Value pair_finding_count(const Comparison *comparison, const Pair *kind, Side side)
{
    return kind->counts[side] || value_true(tree_number(comparison->summaries[side], "samples"))
               ? value_number((double)kind->counts[side])
               : (Value){0};
}

static double change_in_time(const Pair *kernel)
{
    Value change = figure_change(pair_kernel_figure(kernel, BEFORE, "seconds"),
                                 pair_kernel_figure(kernel, AFTER, "seconds"));
    return value_known(change) ? fabs(change.number) : 0;
}

static int by_change(const void *first, const void *second)
{
    const Pair *a = first;
    const Pair *b = second;
    int order = COMPARE(change_in_time(b), change_in_time(a));
    return order ? order : strcmp(a->name, b->name);
}

void comparison_pair_up(Comparison *comparison)
{
    pair_up(&comparison->phases, comparison, "phases", NULL);
    pair_up(&comparison->findings, comparison, "findings", "kind");
    if (json_is_array(json_object_get(comparison->summaries[BEFORE], "kernels")) &&
        json_is_array(json_object_get(comparison->summaries[AFTER], "kernels")))
        pair_up(&comparison->kernels, comparison, "kernels", "name");
    ARRAY_SORT(comparison->kernels, by_change);
}

static void write_change(Buffer *out, const char *key, Value before, Value after)
{
    const char *names[] = {"before", "after", "change", "change_percent"};
    Value values[] = {before, after, figure_change(before, after),
                      figure_change_percent(before, after)};
    json_key(out, key);
    json_open(out, '{');
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_key(out, names[i]);
        json_number(out, value_or_nan(values[i]), fabs(value_or_nan(values[i])) < 1e9 ? 6 : 0);
    }
    json_close(out, '}');
}

static void write_figures(Buffer *out, const char *key, const json_t *before, const json_t *after)
{
    json_key(out, key);
    json_open(out, '{');
    EACH_FIGURE_KEY (figure)
        if (figure->label)
            write_change(out, figure->key, tree_number(before, figure->key),
                         tree_number(after, figure->key));
    json_close(out, '}');
}

static void write_summary(Buffer *out, const char *key, json_t *summary)
{
    json_t *copy = json_copy(summary);
    json_object_del(copy, "timeline");
    char *text = json_dumps(copy, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_key(out, key);
    buffer_add_text(out, text ? text : "null");
    free(text);
    json_decref(copy);
}

static void write_lists(Buffer *out, const Comparison *comparison)
{
    json_key(out, "findings");
    json_open(out, '[');
    ARRAY_EACH (kind, comparison->findings) {
        json_open(out, '{');
        json_pair(out, "kind", kind->name);
        json_field(out, "before", UNIT_COUNT, pair_finding_count(comparison, kind, BEFORE));
        json_field(out, "after", UNIT_COUNT, pair_finding_count(comparison, kind, AFTER));
        json_close(out, '}');
    }
    json_close(out, ']');

    json_key(out, "kernels");
    if (!comparison->kernels.count) {
        json_text(out, NULL);
        return;
    }
    json_open(out, '[');
    ARRAY_EACH (kernel, comparison->kernels) {
        const char *keys[] = {"seconds", "count"};
        json_open(out, '{');
        json_pair(out, "name", kernel->name);
        TABLE_EACH (key, keys)
            write_change(out, *key, pair_kernel_figure(kernel, BEFORE, *key),
                         pair_kernel_figure(kernel, AFTER, *key));
        json_close(out, '}');
    }
    json_close(out, ']');
}

void comparison_json_write(Buffer *out, const Comparison *comparison)
{
    json_open(out, '{');
    json_field(out, "schema", UNIT_ID, value_number(SNAPSHOT_SCHEMA));
    write_figures(out, "figures", comparison->summaries[BEFORE], comparison->summaries[AFTER]);
    json_key(out, "phases");
    json_open(out, '{');
    ARRAY_EACH (phase, comparison->phases)
        write_figures(out, phase->name, phase->records[BEFORE], phase->records[AFTER]);
    json_close(out, '}');
    write_lists(out, comparison);
    write_summary(out, "before", comparison->summaries[BEFORE]);
    write_summary(out, "after", comparison->summaries[AFTER]);
    buffer_add_text(out, "}\n");
}

void comparison_free(Comparison *comparison)
{
    TABLE_EACH (summary, comparison->summaries)
        json_decref(*summary);
    ARRAY_FREE(comparison->phases);
    ARRAY_FREE(comparison->findings);
    ARRAY_FREE(comparison->kernels);
}
