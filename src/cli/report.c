#include "cli/command.h"
#include "cli/file_input.h"
#include "cli/limits.h"
#include "codec/summary_json.h"
#include "view/report/html.h"
#include "view/report/text.h"
#include "view/text/palette.h"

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
    FileInput input = {0};
    OutputFile page = {0};
    Summary summary = {.ignored = options->ignored};
    bool ok = limits_check_usage(options, false, error) &&
              file_input_open(&input, options, file_input_request(options), error) &&
              file_claim(&page, options->html, options_file_rules(options), error);
    file_postpone(&page);
    if (ok && file_input_sum_up(&input, &summary, error) &&
        file_write_summary(&page, report_html_write, &summary, error))
        print_summary(&summary, options, error);
    ErrorKind result = error->kind ? error->kind : limits_judge_summary(options, &summary);
    file_abandon(&page);
    summary_free(&summary);
    file_input_close(&input);
    return result;
}

const Command report_command = {
    .name = "report",
    .summary = "Sums up recordings, or a log of nvidia-smi's.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_JSON, OPTION_HTML, OPTION_FORCE, OPTION_FAIL_IF,
                       OPTIONS_FILES, OPTIONS_LOOKS),
    .operands = OPERANDS_FILES,
    .examples = "warptop report job-*.jsonl.gz --html job.html\n"
                "warptop report /var/lib/warptop --since 7d -u mira\n"
                "warptop report run.jsonl.gz --fail-if 'gpu_memory_peak_per_gpu_bytes>22G'\n"
                "warptop report dmon.log -d 5\n",
    .run = run_report,
};
