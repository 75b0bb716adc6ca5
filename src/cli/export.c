#include "codec/export/export.h"
#include "cli/command.h"
#include "cli/file_input.h"

enum {
    WRITE_AT_BYTES = 65536
};

static ErrorKind run_export(const Options *options, Error *error)
{
    FileInput input;
    Exporter exporter = {(ExportFormat)options->export_format, (ExportTable)options->table};
    Buffer text = {0};
    bool going = file_input_open(&input, options, error);
    while (going && file_input_next(&input, error)) {
        exporter_add(&exporter, &text, &input.snapshot);
        going = text.length < WRITE_AT_BYTES || console_write(&text, error);
    }
    exporter_finish(&exporter, &text);
    if (going && !error->kind)
        console_write(&text, error);
    buffer_free(&text);
    file_input_close(&input);
    return error->kind;
}

const Command export_command = {
    .name = "export",
    .summary = "Recordings as tidy CSV or JSON Lines, or as a trace for Perfetto.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_EXPORT_FORMAT, OPTION_TABLE, OPTION_LOG_INTERVAL,
                       OPTIONS_FILE_FILTERS),
    .operands = OPERANDS_FILES,
    .examples = "warptop export run.jsonl.gz --table processes > processes.csv\n"
                "warptop export run.jsonl.gz --format trace > trace.json\n",
    .run = run_export,
};
