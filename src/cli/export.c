#include "codec/export/export.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/reading.h"

enum {
    WRITE_AT_BYTES = 65536
};

static ErrorKind run_export(const Options *options, Error *error)
{
    Reading reading;
    Exporter exporter = {(ExportFormat)options->export_format, (ExportTable)options->table};
    Buffer text = {0};
    bool going = reading_open(&reading, options, error);
    while (going && reading_next(&reading, error)) {
        exporter_add(&exporter, &text, &reading.snapshot);
        going = text.length < WRITE_AT_BYTES || output_write(&text, error);
    }
    exporter_finish(&exporter, &text);
    if (going && !error->kind)
        output_write(&text, error);
    buffer_free(&text);
    reading_close(&reading);
    return error->kind;
}

const Command export_command = {
    .name = "export",
    .summary = "Recordings as tidy CSV or JSON Lines, or as a trace for Perfetto.",
    .options =
        OPT(IGNORE) | OPT(EXPORT_FORMAT) | OPT(TABLE) | OPT(LOG_INTERVAL) | OPTS_FILE_FILTERS,
    .operands = OPERANDS_FILES,
    .examples = "warptop export run.jsonl.gz --table processes > processes.csv\n"
                "warptop export run.jsonl.gz --format trace > trace.json\n",
    .run = run_export,
};
