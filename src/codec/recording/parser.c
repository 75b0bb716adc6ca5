#include "codec/recording/parser.h"

#include "base/utf8.h"
#include "codec/json_scan.h"
#include "codec/recording/sample.h"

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
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const Metric *column_named(const Scope *scope, const char *key)
{
    METRIC_EACH (metric, scope)
        if (key && text_equal(metric->key, key) && metric->unit != UNIT_TEXT)
            return metric;
    return NULL;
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
    const char *command = text_at(line, "command");
    size_t kinds = COUNT_OF(recording_subject_names);
    size_t kind = span_position(span_of(text_at(line, "subject")), recording_subject_names, kinds);
    subject->kind = kind < kinds ? (SubjectKind)kind : SUBJECT_SELECTION;
    subject->interval = interval;
    subject->is_rank = json_is_true(json_object_get(line, "is_rank"));
    utf8_clean(subject->command, sizeof subject->command, command, strlen(command));
    parser->origin = text_equal(text_at(line, "source"), origin_name(ORIGIN_DEMO))
                         ? ORIGIN_DEMO
                         : ORIGIN_RECORDING;
    parser->member_start = json_number_value(json_object_get(line, "start"));
    parser->has_header = true;
    parser->ended = false;

    for (TableId id = 0; id < TABLE_COUNT; id++) {
        size_t i;
        json_t *key;
        json_array_foreach (
            json_object_get(json_object_get(line, "columns"), recording_tables[id].name), i, key)
            ARRAY_ADD(parser->tables[id].columns,
                      column_named(recording_tables[id].scope, json_string_value(key)));
    }
    return PARSED_OTHER;
}

static Parsed take_description(RecordingParser *parser, const json_t *line, const char *text)
{
    json_int_t number = json_integer_value(json_object_get(line, "id"));
    if (number < 0 || number >= RECORDING_MOST_IDS)
        return PARSED_GARBAGE;
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        TableParser *table = &parser->tables[id];
        if (!text_equal(text_at(line, "describe"), recording_tables[id].name))
            continue;
        while (table->described.count <= (size_t)number)
            if (!ARRAY_PUSH(table->described))
                return PARSED_GARBAGE;
        free(table->described.items[number]);
        void *record = table->described.items[number] = calloc(1, recording_tables[id].record_size);
        if (!record || !json_take_record(&text, recording_tables[id].scope, record, &parser->texts,
                                         NULL, NULL))
            return PARSED_GARBAGE;
        const char *finding_id = text_at(line, RECORDING_FINDING_ID);
        if (id == TABLE_FINDINGS && *finding_id)
            ((Finding *)record)->id = snapshot_text(&parser->texts, span_of(finding_id));
    }
    return PARSED_OTHER;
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

/* Nearly every line is a sample, which has a parser of its own for speed. */
Parsed recording_parse_line(RecordingParser *parser, const char *line, Snapshot *snapshot)
{
    if (text_starts_with(line, "{\"time\""))
        return take_sample(parser, line, snapshot);

    json_t *json = json_loads(line, 0, NULL);
    Parsed result = json_is_object(json) ? PARSED_OTHER : PARSED_GARBAGE;
    if (json_object_get(json, "warptop_recording")) {
        result = take_header(parser, json);
    } else if (json_object_get(json, "describe") && parser->has_header) {
        result = take_description(parser, json, line);
    } else if (json_object_get(json,
                               "uptime")) { /* a sample whose keys another tool has reordered */
        result = take_sample(parser, line, snapshot);
    } else if (json_object_get(json, "end")) {
        parser->ended = true;
        parser->subject.exit_code = number_at(json, "exit_code");
        parser->subject.run_seconds = number_at(json, "seconds");
    }
    json_decref(json);
    return result;
}
