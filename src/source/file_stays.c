#include "source/file_stays.h"

/* Errors and warnings are left to the reading of all the files together. */
static void read_file(Stays *stays, char *const *path, double run_start, const Filter *filter)
{
    Error error = {0};
    Playback *file = playback_open(path, 1, (ReaderOptions){0}, &error);
    if (!file)
        return;
    Snapshot snapshot = {0};
    while (playback_next(file, &snapshot, &error)) {
        filter_apply(filter, &snapshot);
        stays_add(stays, &snapshot, playback_start_time(file) - run_start + snapshot.uptime);
    }
    stays_cut_short(stays);
    snapshot_free(&snapshot);
    playback_close(file);
}

void file_stays_read(Summary *summary, const Playback *playback, char *const *paths, size_t count,
                     const Filter *filter)
{
    summary->stays_are_read = count > 1 && summary->subject.kind == SUBJECT_COMMAND;
    for (size_t i = 0; i < count && summary->stays_are_read; i++)
        read_file(&summary->stays, &paths[i], playback_start_time(playback), filter);
}
