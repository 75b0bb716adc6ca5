#include "compat/smi/query.h"

#include "codec/csv.h"
#include "view/text/verbatim.h"

/* Gives the title of the field that has this name, or an empty span. */
static Span find_title(const SmiField *field, Span name)
{
    Span title = {0};
    const char *cursor = field->names;
    for (Span known; text_next_token(&cursor, " |", &known);) {
        if (!title.start || known.start[-1] == ' ')
            title = known;
        if (span_equal_any_case(known, name))
            return title;
    }
    return (Span){0};
}

bool smi_query_add(SmiQuery *query, Span name)
{
    const SmiSubject *subject = query->subject;
    for (const SmiField *field = subject->fields; field < subject->fields + subject->count;
         field++) {
        Span title = find_title(field, name);
        if (title.length)
            return ARRAY_ADD(query->columns, (SmiQueryColumn){title, field});
    }

    const Metric *own = metric_find(subject->scope, name);
    if (!own || !span_is(name, own->key) || own->group == GROUP_MERGED)
        return false;
    return ARRAY_ADD(query->columns, (SmiQueryColumn){span_of(own->key), .own = own});
}

static bool is_unread(const SmiField *field)
{
    bool has_source = field->source.scope || field->source.derive || field->kind == FIELD_TIMESTAMP;
    return !has_source || field->kind == FIELD_SELDOM_KNOWN;
}

bool smi_query_has_unread(const SmiQuery *query)
{
    ARRAY_EACH (column, query->columns)
        if (column->field && is_unread(column->field))
            return true;
    return false;
}

bool smi_query_has_own(const SmiQuery *query)
{
    ARRAY_EACH (column, query->columns)
        if (column->own)
            return true;
    return false;
}

Demand smi_query_demand(const SmiQuery *query)
{
    MetricGroups groups = 0;
    bool needs_processes = !query->subject || query->subject == &smi_compute_apps;
    ARRAY_EACH (column, query->columns) {
        groups |= column->own ? column->own->group : smi_source_groups(&column->field->source);
        needs_processes |= column->own != NULL; /* some of ours are sums over them */
    }
    return (Demand){groups, .gpus_only = !needs_processes};
}

static const char *unit_of(const SmiField *field)
{
    return !field ? "" : field->unit ? field->unit : smi_unit(field->source.style);
}

void smi_query_write_header(Buffer *out, const SmiQuery *query)
{
    if (query->no_header)
        return;
    ARRAY_EACH (column, query->columns) {
        buffer_add_text(out, column == query->columns.items ? "" : ", ");
        buffer_add(out, column->title.start, column->title.length);
        if (*unit_of(column->field))
            buffer_printf(out, " [%s]", unit_of(column->field));
    }
    buffer_add_char(out, '\n');
}

static void add_own(Buffer *out, const Metric *metric, const SmiRow *row)
{
    Value value = row->process ? metric_get(metric, row->process) : metric_get(metric, row->gpu);
    csv_value(out, metric->unit, value);
    if (!out->failed)
        buffer_truncate(out, out->length - strlen(","));
    if (!value_known(value))
        buffer_add_text(out, "[N/A]");
}

static void add_field(Buffer *out, const SmiField *field, const SmiRow *row, bool with_unit)
{
    if (field->kind == FIELD_TIMESTAMP) {
        double time = row->snapshot->time;
        buffer_printf(out, "%s.%s", format_local_time("%Y/%m/%d %H:%M:%S", time).text,
                      format_subseconds(time, 3).text);
    } else if (field->kind == FIELD_PROCESS_NAME) {
        Buffer name = {0};
        buffer_add_text(out, smi_process_name(&name, row->process));
        buffer_free(&name);
    } else {
        smi_add_value(out, &field->source, row, with_unit, field->kind == FIELD_BARE ? "" : "[]");
    }
}

static void add_row(Buffer *out, const SmiQuery *query, const SmiRow *row)
{
    ARRAY_EACH (column, query->columns) {
        buffer_add_text(out, column == query->columns.items ? "" : ", ");
        if (column->own)
            add_own(out, column->own, row);
        else
            add_field(out, column->field, row, !query->no_units);
    }
    buffer_add_char(out, '\n');
}

void smi_query_write_rows(Buffer *out, const SmiQuery *query, SmiRow row)
{
    ARRAY_EACH (gpu, row.snapshot->gpus) {
        row.gpu = gpu;
        if (query->subject->scope == &gpu_scope) {
            add_row(out, query, &row);
            continue;
        }
        ARRAY_EACH (process, row.snapshot->processes) {
            row.process = process;
            if (process_computes(process) && value_same_number(process->gpu, gpu->index))
                add_row(out, query, &row);
        }
    }
}

static void add_help_entry(Buffer *out, const SmiField *field, Span names)
{
    const Metric *metric = smi_source_metric(&field->source);
    buffer_add_char(out, '"');
    for (const char *byte = names.start; byte < names.start + names.length; byte++)
        if (*byte == '|')
            buffer_add_text(out, "\" or \"");
        else
            buffer_add_char(out, *byte);
    buffer_printf(out, "\"\n%s.%s\n\n",
                  field->help ? field->help
                  : metric    ? metric->help
                              : "Left to NVIDIA's nvidia-smi, and [N/A] without that",
                  field->source.is_retired ? " Newer drivers give a notice instead." : "");
}

void smi_query_write_help(Buffer *out, const SmiSubject *subject)
{
    buffer_printf(out, "%s takes these fields, and the keys that 'warptop fields %s' lists.\n\n",
                  subject->flag, subject->scope->name);
    for (size_t i = 0; i < subject->count; i++) {
        const char *cursor = subject->fields[i].names;
        for (Span names; text_next_token(&cursor, " ", &names);)
            add_help_entry(out, &subject->fields[i], names);
    }
}
