#include "api/api.h"
#include "codec/summary_json.h"
#include "model/summary/summary_fields.h"

static const struct {
    warptop_table public;
    SummaryTable own;
} tables[] = {
    {WARPTOP_TOP, SUMMARY_TOTALS},          {WARPTOP_GPUS, SUMMARY_GPUS},
    {WARPTOP_PROCESSES, SUMMARY_PROCESSES}, {WARPTOP_FINDINGS, SUMMARY_FINDINGS},
    {WARPTOP_TIMELINE, SUMMARY_STEPS},
};

/* NULL for a table that summaries do not have. */
static const SummaryTable *find_table(warptop_table table)
{
    TABLE_EACH (pair, tables)
        if (pair->public == table)
            return &pair->own;
    return NULL;
}

size_t warptop_summary_count(const warptop_summary *summary, warptop_table table)
{
    const SummaryTable *own = find_table(table);
    return summary && own ? summary_row_count(&summary->summary, *own) : 0;
}

warptop_value warptop_summary_get(const warptop_summary *summary, warptop_table table, size_t row,
                                  const char *key)
{
    if (!key || row >= warptop_summary_count(summary, table))
        return api_not_found();
    Fields fields = summary_fields(&summary->summary, *find_table(table), row);
    for (const Field *field = fields.items; field->key; field++)
        if (text_equal(field->key, key))
            return api_value(field->unit, field->value);
    return api_not_found();
}

warptop_code warptop_summary_json(warptop_summary *summary, const char **json)
{
    *json = NULL;
    if (!summary)
        return api_fail(WARPTOP_ERROR_USAGE, "there is no summary");
    if (!summary->json.length)
        summary_json_write(&summary->json, &summary->summary);
    return api_give_text(&summary->json, json);
}

void warptop_summary_free(warptop_summary *summary)
{
    if (!summary)
        return;
    summary_free(&summary->summary);
    buffer_free(&summary->json);
    free(summary);
}
