#include "codec/recording/parser.h"

#include "base/utf8.h"
#include "codec/json_scan.h"
#include "codec/recording/sample.h"
#include "codec/summary_tree.h"

#include <jansson.h>

bool recording_is_header(const char *line)
{
    return *line == '{' && strstr(line, "\"warptop_recording\"");
}

void recording_parser_reset(RecordingParser *parser)
{
    TABLE_EACH (table, parser->tables) {
        ARRAY_EACH (record, table->described)
            free(*record);
        ARRAY_FREE(table->described);
        ARRAY_FREE(table->columns);
    }
    snapshot_free(&parser->texts);
    parser->has_header = false;
    parser->description_count = 0;
}

static const Metric *column_named(const Scope *scope, const char *key)
{
    const Metric *metric = key ? metric_with_key(scope, key) : NULL;
    return metric && metric->unit != UNIT_TEXT && metric->unit != UNIT_SAMPLE_STATS ? metric : NULL;
}

static Parsed take_header(RecordingParser *parser, const json_t *line)
{
    json_int_t version = json_integer_value(json_object_get(line, "warptop_recording"));
    double interval = json_number_value(json_object_get(line, "interval"));
    recording_parser_reset(parser);
    if (version > RECORDING_VERSION)
        return PARSED_TOO_NEW;
    if (version < 1 || interval < 1e-3 || interval > 1e9)
        return PARSED_GARBAGE;

    Subject *subject = &parser->subject;
    const char *command = tree_text(line, "command");
    size_t kinds = COUNT_OF(recording_subject_names);
    size_t kind =
        span_position(span_of(tree_text(line, "subject")), recording_subject_names, kinds);
    subject->kind = kind < kinds ? (SubjectKind)kind : SUBJECT_SELECTION;
    subject->interval = interval;
    subject->is_rank = json_is_true(json_object_get(line, "is_rank"));
    utf8_clean(subject->command, sizeof subject->command, command, strlen(command));
    parser->origin = text_equal(tree_text(line, "source"), origin_name(ORIGIN_DEMO))
                         ? ORIGIN_DEMO
                         : ORIGIN_RECORDING;
    parser->member_start = json_number_value(json_object_get(line, "start"));
    parser->has_header = true;
    parser->ended = false;

    EACH_TABLE (table, RECORDED) {
        size_t i;
        json_t *key;
        json_array_foreach (json_object_get(json_object_get(line, "columns"), table->name), i, key)
            ARRAY_ADD(parser->tables[table->id].columns,
                      column_named(table->scope, json_string_value(key)));
    }
    return PARSED_OTHER;
}

/* The keys of a description that are no metrics of its table. */
typedef struct {
    const char *cursor;
    Snapshot *texts;
    double id;
    Value finding_id;
} Description;

static bool take_description_key(Span key, void *context)
{
    Description *description = context;
    if (span_is(key, "id"))
        return json_take_number(&description->cursor, &description->id);
    if (span_is(key, RECORDING_FINDING_ID))
        return json_take_metric(&description->cursor, METRIC_OF(finding_scope, Finding, id),
                                description->texts, &description->finding_id);
    return json_skip_value(&description->cursor);
}

static Parsed take_description(RecordingParser *parser, Span table_name, const char *line)
{
    const Table *kind = table_named(table_name, RECORDED);
    if (!kind || !parser->has_header)
        return PARSED_OTHER;

    TableParser *table = &parser->tables[kind->id];
    size_t id_limit = CLAMP(table->described.count + 1, RECORDING_FREE_IDS, RECORDING_MOST_IDS);
    Description description = {line, &parser->texts};
    void *record = calloc(1, kind->record_size);
    bool ok = record &&
              json_take_record(&description.cursor, kind->scope, record, &parser->texts, "id",
                               take_description_key, &description) &&
              !json_peek(&description.cursor) && description.id >= 0 &&
              description.id < (double)id_limit;
    while (ok && table->described.count <= (size_t)description.id)
        ok = ARRAY_PUSH(table->described);
    if (ok && kind->id == TABLE_FINDINGS)
        ((Finding *)record)->id = description.finding_id;
    if (ok)
        SWAP(record, table->described.items[(size_t)description.id]);
    parser->description_count += ok && !record;
    free(record);
    return ok ? PARSED_OTHER : PARSED_GARBAGE;
}

static Value number_at(const json_t *line, const char *key)
{
    double number = json_is_number(json_object_get(line, key))
                        ? json_number_value(json_object_get(line, key))
                        : NAN;
    return number >= 0 && number < 1e9 ? value_number(number) : (Value){0};
}

static Parsed take_sample(const RecordingParser *parser, const char *line, Snapshot *snapshot)
{
    return parser->has_header && sample_parse(parser, line, snapshot) ? PARSED_SAMPLE
                                                                      : PARSED_GARBAGE;
}

/* For a header or an end, which are rare enough for a tree. */
static Parsed take_other(RecordingParser *parser, const char *line)
{
    json_t *json = json_loads(line, 0, NULL);
    Parsed result = json_is_object(json) ? PARSED_OTHER : PARSED_GARBAGE;
    if (json_object_get(json, "warptop_recording")) {
        result = take_header(parser, json);
    } else if (json_object_get(json, "end")) {
        parser->ended = true;
        parser->subject.exit_code = number_at(json, "exit_code");
        parser->subject.run_seconds = number_at(json, "seconds");
    }
    json_decref(json);
    return result;
}

/* A line's first key tells what it is, unless another tool has reordered them. */
Parsed recording_parse_line(RecordingParser *parser, const char *line, Snapshot *snapshot)
{
    const char *cursor = line;
    Span key;
    Span table;
    for (char mark = '{'; json_take(&cursor, mark) && json_take_key(&cursor, &key); mark = ',') {
        if (span_is(key, "time") || span_is(key, "uptime"))
            return take_sample(parser, line, snapshot);
        if (span_is(key, "describe") && json_take_string(&cursor, &table))
            return take_description(parser, table, line);
        if (span_is(key, "warptop_recording") || !json_skip_value(&cursor))
            break;
    }
    return take_other(parser, line);
}
