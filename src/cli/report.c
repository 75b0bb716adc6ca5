#include "cli/command.h"
#include "cli/file_input.h"
#include "codec/summary_json.h"
#include "source/file_stays.h"
#include "view/report/html.h"
#include "view/report/text.h"
#include "view/text/palette.h"

static bool sum_up(Summary *summary, FileInput *input, const Options *options, Error *error)
{
    summary->subject = *playback_subject(input->playback);
    if (summary->subject.kind == SUBJECT_MACHINE && filter_narrows_processes(&input->filter))
        summary->subject.kind = SUBJECT_SELECTION;
    file_stays_read(summary, input->playback, options->operands, (size_t)options->operand_count,
                    &input->filter);
    while (file_input_next(input, error))
        summary_add(summary, &input->snapshot);
    playback_finish_summary(input->playback, summary);
    return !error->kind;
}

static void print_summary(const Summary *summary, const Options *options, Error *error)
{
    Buffer text = {0};
    if (options->given[OPTION_JSON]) {
        summary_json_write(&text, summary);
    } else {
        Output output = options_output(options);
        Page page = {0};
        report_text_render(&page, summary, output.width, false);
        page_to_text(&text, &page, output.colors);
        page_free(&page);
    }
    console_write(&text, error);
    buffer_free(&text);
}

static ErrorKind run_report(const Options *options, Error *error)
{
    FileInput input;
    OutputFile page = {0};
    Summary summary = {.ignored = options->ignored};
    bool ok = file_input_open(&input, options, error) &&
              file_claim(&page, options->html, options_file_rules(options), error);
    file_postpone(&page);
    if (ok && sum_up(&summary, &input, options, error) &&
        file_write_summary(&page, report_html_write, &summary, error))
        print_summary(&summary, options, error);
    file_abandon(&page);
    summary_free(&summary);
    file_input_close(&input);
    return error->kind;
}

const Command report_command = {
    .name = "report",
    .summary = "Sums up recordings, or a log of nvidia-smi's.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_JSON, OPTION_HTML, OPTION_FORCE, OPTION_LOG_INTERVAL,
                       OPTIONS_FILE_FILTERS, OPTIONS_LOOKS),
    .operands = OPERANDS_FILES,
    .examples = "warptop report job-*.jsonl.gz --html job.html\n"
                "warptop report gpus.*.jsonl.gz -u mira\n"
                "warptop report dmon.log -d 5\n",
    .run = run_report,
};
