#include "cli/command.h"
#include "cli/files.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "codec/summary_json.h"
#include "view/report/html.h"
#include "view/report/text.h"
#include "view/text/palette.h"

static bool sum_up(Summary *summary, Reading *reading, Error *error)
{
    summary->subject = *playback_subject(reading->playback);
    if (summary->subject.kind == SUBJECT_MACHINE && filter_narrows_processes(&reading->filter))
        summary->subject.kind = SUBJECT_SELECTION;
    while (reading_next(reading, error))
        summary_add(summary, &reading->snapshot);
    playback_finish_summary(reading->playback, summary);
    return !error->kind;
}

static void print_summary(const Summary *summary, const Options *options, Error *error)
{
    Buffer text = {0};
    if (options_have(options, OPT(JSON))) {
        summary_json_write(&text, summary);
    } else {
        Output output = output_open(options);
        Page page = {0};
        report_text_render(&page, summary, output.width, false);
        page_to_text(&text, &page, output.colors);
        page_free(&page);
    }
    output_write(&text, error);
    buffer_free(&text);
}

static ErrorKind run_report(const Options *options, Error *error)
{
    Reading reading;
    OutputFile page = {0};
    Summary summary = {.ignored = options->ignored};
    if (reading_open(&reading, options, error) &&
        file_claim(&page, options->html, options, error) && sum_up(&summary, &reading, error) &&
        file_write_summary(&page, report_html_write, &summary, error))
        print_summary(&summary, options, error);
    file_abandon(&page);
    summary_free(&summary);
    reading_close(&reading);
    return error->kind;
}

const Command report_command = {
    .name = "report",
    .summary = "Sums up recordings, or a log of nvidia-smi's.",
    .options = OPT(IGNORE) | OPT(JSON) | OPT(HTML) | OPT(FORCE) | OPT(LOG_INTERVAL) |
               OPTS_FILE_FILTERS | OPTS_LOOKS,
    .operands = OPERANDS_FILES,
    .examples = "warptop report job-*.jsonl.gz --html job.html\n"
                "warptop report gpus.*.jsonl.gz -u mira\n"
                "warptop report dmon.log -d 5\n",
    .run = run_report,
};
