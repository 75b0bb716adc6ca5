#include "cli/reading.h"

#include "cli/output.h"
#include "os/clock.h"

#include <stdio.h>
#include <unistd.h>

#define PROGRESS_AFTER 0.5 /* seconds */
#define PROGRESS_PERIOD 0.1
#define CLEAR_LINE "\r\033[K"

static void warn(const char *message)
{
    if (isatty(STDERR_FILENO))
        fputs(CLEAR_LINE, stderr);
    output_complain("warning: %s", message);
}

Playback *reading_open_files(const Options *options, void (*warn_with)(const char *message),
                             Error *error)
{
    ReaderOptions reader = {options_have(options, OPT(LOG_INTERVAL)) ? options->interval : 0,
                            warn_with};
    return playback_open(options->operands, (size_t)options->operand_count, reader, error);
}

bool reading_open(Reading *reading, const Options *options, Error *error)
{
    *reading = (Reading){
        .playback = reading_open_files(options, warn, error),
        .filter = options_filter(options),
        .progress_at = isatty(STDERR_FILENO) ? clock_monotonic() + PROGRESS_AFTER : INFINITY,
    };
    return reading->playback;
}

static void show_progress(Reading *reading, bool is_over)
{
    if (is_over && reading->shows_progress)
        fputs(CLEAR_LINE, stderr);
    if (is_over || isinf(reading->progress_at) || clock_monotonic() < reading->progress_at)
        return;
    fprintf(stderr, CLEAR_LINE "reading: %.0f%%", 100 * playback_share_done(reading->playback));
    reading->shows_progress = true;
    reading->progress_at = clock_monotonic() + PROGRESS_PERIOD;
}

bool reading_next(Reading *reading, Error *error)
{
    bool has_next = playback_next(reading->playback, &reading->snapshot, error);
    show_progress(reading, !has_next);
    if (!has_next && !error->kind && !reading->filter_matched)
        *error = reading->mismatch;
    if (!has_next)
        return false;

    /* A GPU that the filter names may be in a file that starts later. */
    if (!reading->filter_matched)
        reading->filter_matched =
            filter_check(&reading->filter, &reading->snapshot, &reading->mismatch);
    filter_apply(&reading->filter, &reading->snapshot);
    return true;
}

void reading_close(Reading *reading)
{
    if (reading->playback)
        playback_close(reading->playback);
    snapshot_free(&reading->snapshot);
}
