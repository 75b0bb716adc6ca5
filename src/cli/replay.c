#include "source/files/replay.h"
#include "cli/command.h"
#include "cli/file_input.h"
#include "view/tui/tui.h"

/* The screen is in use while files are read, so the latest warning waits until it is not. */
static Error latest_warning;

static void keep_warning(const char *message)
{
    error_set(&latest_warning, ERROR_FAILURE, "warning: %s", message);
}

static ErrorKind run_replay(const Options *options, Error *error)
{
    InputRequest request = file_input_request(options);
    request.reader.warn = keep_warning;
    request.follows = true;
    Playback *playback = playback_open(request, error);
    Watch watch = {playback ? source_open_replay(playback, error) : NULL, options_filter(options)};
    request.reader.warn = NULL; /* the graphs read the files again */
    request.range.since = watch.source ? watch.source->play->start_time : 0;
    if (watch.source && !top_show(&watch, options, request, error))
        error_set(error, ERROR_USAGE,
                  "replay needs a terminal; 'warptop report' and 'warptop export' do not");
    watch_close(&watch);
    if (latest_warning.kind)
        console_complain("%s", error_text(&latest_warning).text);
    return error->kind;
}

const Command replay_command = {
    .name = "replay",
    .summary = "The live view over recordings; ? lists the keys that steer it.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_READONLY, OPTIONS_FILES, OPTIONS_LOOKS),
    .operands = OPERANDS_FILES,
    .examples = "warptop replay job-*.jsonl.gz\n",
    .run = run_replay,
};
