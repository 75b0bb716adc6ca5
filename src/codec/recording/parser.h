/* Turns the lines of a recording back into snapshots. */
#pragma once

#include "base/error.h"
#include "codec/recording/format.h"

typedef struct {
    ARRAY(const Metric *) columns; /* NULL for one that this version does not know */
    ARRAY(void *) described;       /* records by id */
} TableParser;

/* A zeroed one is ready to use. It waits for a header. */
typedef struct {
    bool has_header;
    Subject subject;
    Origin origin;
    double member_start; /* Unix time */
    bool ended;          /* the writer closed the file */
    TableParser tables[TABLE_COUNT];
    size_t description_count;
    Snapshot texts; /* owns the descriptions' texts */
} RecordingParser;

typedef enum {
    PARSED_OTHER,
    PARSED_SAMPLE,
    PARSED_GARBAGE,
    PARSED_TOO_NEW
} Parsed;

bool recording_is_header(const char *line);

/* The snapshot is overwritten, but holds a sample only when the result says so. */
Parsed recording_parse_line(RecordingParser *parser, const char *line, Snapshot *snapshot);

/* Forgets the member, as after damage or a seek. */
void recording_parser_reset(RecordingParser *parser);
