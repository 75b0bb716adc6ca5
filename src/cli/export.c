#include "codec/export/export.h"
#include "cli/command.h"
#include "cli/file_input.h"
#include "codec/export/accounts.h"
#include "codec/summary_json.h"

enum {
    WRITE_AT_BYTES = 65536,
    FIRST_ACCOUNT_TABLE = EXPORT_PROCESSES + 1, /* --table lists them in AccountKind's order */
    MOST_ACCOUNTS = 1000000,
};

static void export_samples(FileInput *input, const Options *options, Error *error)
{
    Exporter exporter = {(ExportFormat)options->export_format, (ExportTable)options->table};
    Buffer text = {0};
    bool going = true;
    while (going && file_input_next(input, error)) {
        exporter_add(&exporter, &text, &input->snapshot);
        going = text.length < WRITE_AT_BYTES || console_write(&text, error);
    }
    exporter_finish(&exporter, &text);
    if (going && !error->kind)
        console_write(&text, error);
    buffer_free(&text);
}

static void export_accounts(FileInput *input, const Options *options, Error *error)
{
    AccountKind kind = (AccountKind)(options->table - FIRST_ACCOUNT_TABLE);
    Summary summary = {0};
    summary.accounts[kind].most = MOST_ACCOUNTS;
    SubjectKind subject = playback_subject(input->playback)->kind;
    if (subject == SUBJECT_COMMAND || subject == SUBJECT_GPUS)
        error_set(error, ERROR_USAGE,
                  "GPU-hours come from the recordings of 'warptop record' or 'serve --history'");
    if (!error->kind && file_input_sum_up(input, &summary, error)) {
        Buffer text = {0};
        (options->export_format == EXPORT_CSV ? accounts_csv_write
                                              : summary_json_write_accounts)(&text, &summary, kind);
        console_write(&text, error);
        buffer_free(&text);
    }
    summary_free(&summary);
}

static ErrorKind run_export(const Options *options, Error *error)
{
    bool is_of_accounts = options->table >= FIRST_ACCOUNT_TABLE;
    if (is_of_accounts && options->export_format == EXPORT_TRACE) {
        error_set(error, ERROR_USAGE, "GPU-hours are written as csv or jsonl, not as a trace");
        return error->kind;
    }
    FileInput input;
    if (file_input_open(&input, options, file_input_request(options), error))
        (is_of_accounts ? export_accounts : export_samples)(&input, options, error);
    file_input_close(&input);
    return error->kind;
}

const Command export_command = {
    .name = "export",
    .summary = "Recordings as tidy CSV or JSON Lines, or as a trace for Perfetto.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_EXPORT_FORMAT, OPTION_TABLE, OPTIONS_FILES),
    .operands = OPERANDS_FILES,
    .examples = "warptop export run.jsonl.gz --table processes > processes.csv\n"
                "warptop export run.jsonl.gz --format trace > trace.json\n"
                "warptop export /var/lib/warptop --table jobs --since 30d > jobs.csv\n",
    .run = run_export,
};
