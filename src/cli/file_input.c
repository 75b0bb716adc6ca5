#include "cli/file_input.h"

#include "os/clock.h"
#include "source/files/sum_up.h"

#include <stdio.h>

#define PROGRESS_AFTER 0.5 /* seconds */
#define PROGRESS_PERIOD 0.1
#define CLEAR_LINE "\r\033[K"

static void warn(const char *message)
{
    if (console_is_watched())
        fputs(CLEAR_LINE, stderr);
    console_complain("warning: %s", message);
}

InputRequest file_input_request(const Options *options)
{
    bool has_interval = options->given[OPTION_LOG_INTERVAL] || options->given[OPTION_INTERVAL];
    ReaderOptions reader = {has_interval ? options->interval : 0, warn};
    return (InputRequest){options->operands, (size_t)options->operand_count, reader,
                          options->range};
}

bool file_input_open(FileInput *input, const Options *options, InputRequest request, Error *error)
{
    *input = (FileInput){
        .playback = playback_open(request, error),
        .filter = options_filter(options),
        .progress_at = console_is_watched() ? clock_monotonic() + PROGRESS_AFTER : INFINITY,
    };
    return input->playback;
}

static void show_progress(FileInput *input, bool is_over)
{
    if (is_over && input->shows_progress)
        fputs(CLEAR_LINE, stderr);
    if (is_over || isinf(input->progress_at) || clock_monotonic() < input->progress_at)
        return;
    fprintf(stderr, CLEAR_LINE "reading: %.0f%%", 100 * playback_share_done(input->playback));
    input->shows_progress = true;
    input->progress_at = clock_monotonic() + PROGRESS_PERIOD;
}

bool file_input_next(FileInput *input, Error *error)
{
    bool has_next = playback_next(input->playback, &input->snapshot, error);
    show_progress(input, !has_next);
    if (!has_next && !error->kind && !input->filter_matched)
        *error = input->mismatch;
    if (!has_next)
        return false;

    /* A GPU that the filter names may be in a file that starts later. */
    if (!input->filter_matched)
        input->filter_matched = filter_check(&input->filter, &input->snapshot, &input->mismatch);
    if (input->summary)
        files_filter_for_summary(input->summary, &input->snapshot, &input->filter);
    else
        filter_apply(&input->filter, &input->snapshot);
    return true;
}

bool file_input_sum_up(FileInput *input, Summary *summary, Error *error)
{
    input->summary = summary;
    files_begin_summary(summary, input->playback, &input->filter);
    while (file_input_next(input, error))
        summary_add(summary, &input->snapshot);
    playback_finish_summary(input->playback, summary);
    return !error->kind;
}

void file_input_close(FileInput *input)
{
    if (input->playback)
        playback_close(input->playback);
    snapshot_free(&input->snapshot);
}
