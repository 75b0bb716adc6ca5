#include "view/compare/compare.h"
#include "cli/command.h"
#include "cli/file_input.h"
#include "cli/limits.h"
#include "codec/summary_json.h"
#include "view/text/palette.h"

#include <sys/stat.h>

enum {
    LARGEST_SUMMARY = 64 << 20
};

/* A summary is one object, where a recording has a header on its first line. It may be a pipe. */
static bool may_be_summary(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return text_equal(path, "-");
    if (!S_ISREG(info.st_mode))
        return !S_ISDIR(info.st_mode);
    Error error = {0};
    const ReaderOptions quiet = {0};
    Reader *reader = reader_open(path, &quiet, &error);
    if (reader)
        reader_close(reader);
    return error.cause == CAUSE_FOREIGN;
}

static json_t *read_summary(const char *path, const Options *options, Error *error)
{
    Filter filter = options_filter(options);
    if (options->given[OPTION_SINCE] || options->given[OPTION_UNTIL] || filter.gpus ||
        filter_narrows_processes(&filter)) {
        error_set(error, ERROR_USAGE, "times and filters need recordings, and %s is none", path);
        return NULL;
    }
    Buffer text = {0};
    json_t *tree = options_read_input(path, &text, LARGEST_SUMMARY, error)
                       ? summary_tree_parse((Span){text.data, text.length}, path, error)
                       : NULL;
    buffer_free(&text);
    summary_tree_drop_findings(tree, options->ignored);
    return tree;
}

static json_t *sum_up(char *const *path, const Options *options, Error *error)
{
    InputRequest request = file_input_request(options);
    request.paths = path;
    request.count = 1;
    FileInput input;
    Summary summary = {.ignored = options->ignored};
    json_t *tree = NULL;
    if (file_input_open(&input, options, request, error) &&
        file_input_sum_up(&input, &summary, error) && !(tree = summary_json_tree(&summary)))
        error_out_of_memory(error);
    summary_free(&summary);
    file_input_close(&input);
    return tree;
}

static bool show(const Comparison *comparison, OutputFile *page_file, const Options *options,
                 Error *error)
{
    Buffer text = {0};
    if (options->html)
        comparison_html_write(&text, comparison);
    if (file_write_text(page_file, &text, error)) {
        buffer_clear(&text);
        if (options->given[OPTION_JSON]) {
            comparison_json_write(&text, comparison);
        } else {
            Output output = options_output(options);
            Page page = {0};
            comparison_text_render(&page, comparison, output.width);
            page_to_text(&text, &page, output.colors);
            page_free(&page);
        }
        console_write(&text, error);
    }
    buffer_free(&text);
    return !error->kind;
}

static ErrorKind run_compare(const Options *options, Error *error)
{
    Comparison comparison = {{options->operands[BEFORE], options->operands[AFTER]}};
    OutputFile page = {0};
    bool ok = limits_check_usage(options, true, error) &&
              file_claim(&page, options->html, options_file_rules(options), error);
    file_postpone(&page);
    for (Side side = BEFORE; ok && side < SIDE_COUNT; side++) {
        char *const *path = &options->operands[side];
        ok = (comparison.summaries[side] = may_be_summary(*path)
                                               ? read_summary(*path, options, error)
                                               : sum_up(path, options, error));
    }
    if (ok)
        comparison_pair_up(&comparison);
    ErrorKind result =
        ok && show(&comparison, &page, options, error)
            ? limits_judge(options, comparison.summaries[BEFORE], comparison.summaries[AFTER])
            : error->kind;
    file_abandon(&page);
    comparison_free(&comparison);
    return result;
}

const Command compare_command = {
    .name = "compare",
    .summary = "Two runs side by side, from recordings or summaries.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_JSON, OPTION_HTML, OPTION_FORCE, OPTION_FAIL_IF,
                       OPTIONS_FILES, OPTIONS_LOOKS),
    .operands = OPERANDS_TWO_RUNS,
    .examples = "warptop compare before.jsonl.gz after.jsonl.gz --html change.html\n"
                "warptop compare main.json branch.json --fail-if 'seconds>+10%'\n",
    .run = run_compare,
};
