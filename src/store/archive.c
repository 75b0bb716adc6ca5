#include "store/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PART_SECONDS 3600.0
#define RETRY_INTERVALS 5

enum {
    LEAST_PARTS = 16, /* so that deleting one loses little */

    /* `serve` may ask for a token, which readable files would get round. */
    FOLDER_MODE = 0750,
    FILE_MODE = 0640,
};

static bool make_folder(char *path, Error *error)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')) && slash[1]; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    return mkdir(path, FOLDER_MODE) == 0 || errno == EEXIST || file_error(path, errno, error);
}

/* The parts have locks too, but on a full disk there may be no part to lock. */
static bool lock_folder(Archive *archive, Error *error)
{
    archive->lock = open(archive->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (archive->lock < 0 || (flock(archive->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK))
        return file_error(archive->folder, errno, error);
    return true;
}

bool archive_open(Archive *archive, const char *folder, Subject subject, double most_bytes,
                  Error *error)
{
    *archive = (Archive){
        {subject, {most_bytes / LEAST_PARTS, PART_SECONDS, 0, most_bytes}, {.mode = FILE_MODE}},
        .lock = -1};
    if (!file_expand(archive->folder, folder, -1, error) || !make_folder(archive->folder, error) ||
        !lock_folder(archive, error))
        return false;
    text_format(archive->recorder.path, PATH_MAX, "%s/history.jsonl.gz", archive->folder);
    if (!recorder_open(&archive->recorder, error) && error->cause == CAUSE_NO_SPACE)
        *error = (Error){0}; /* the first sample tries again */
    return !error->kind;
}

/* The disk may be smaller than the size, and then old parts must go. But something else may be
 * filling it, and would take all the room that is made, so half of the history always stays. */
static bool make_room(Archive *archive)
{
    Recorder *recorder = &archive->recorder;
    archive->most_held = MAX(archive->most_held, recorder->finished_bytes);
    if (!recorder->finished.count ||
        recorder->finished_bytes - recorder->finished.items->bytes < archive->most_held / 2)
        return false;
    recorder_drop_oldest(recorder);
    return true;
}

bool archive_add(Archive *archive, Snapshot *snapshot)
{
    bool had_trouble = archive->trouble.kind;
    if (had_trouble && snapshot->uptime < archive->retry_at)
        return false;
    do
        archive->trouble = (Error){0};
    while (!recorder_add(&archive->recorder, snapshot, &archive->trouble) &&
           archive->trouble.cause == CAUSE_NO_SPACE && make_room(archive));
    archive->retry_at = snapshot->uptime + RETRY_INTERVALS * archive->recorder.subject.interval;
    return had_trouble != (archive->trouble.kind != ERROR_NONE);
}

void archive_close(Archive *archive)
{
    recorder_close(&archive->recorder, &archive->trouble);
    if (archive->lock >= 0)
        close(archive->lock);
}
