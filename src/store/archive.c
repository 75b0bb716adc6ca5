#include "store/archive.h"

#include "codec/reader.h"
#include "store/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PART_SECONDS 3600.0
#define RETRY_INTERVALS 5

enum {
    LEAST_PARTS = 16, /* so that deleting one loses little */
    MOST_RECALLED_PARTS = 100,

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

static void leave_folder(Archive *archive)
{
    recorder_close(&archive->recorder, &(Error){0});
    if (archive->lock >= 0)
        close(archive->lock);
    archive->lock = -1;
}

/* If there is no room for a first part, the first sample tries again. */
static bool enter_folder(Archive *archive, Error *error)
{
    /* The numbers go on, as readers know a part by its name. */
    Recorder *recorder = &archive->recorder;
    *recorder = (Recorder){
        recorder->subject, recorder->rotation, {.mode = FILE_MODE}, .number = recorder->number};
    text_format(recorder->path, PATH_MAX, "%s/history.jsonl.gz", archive->folder);
    archive->most_held = 0;
    bool is_locked = make_folder(archive->folder, error) && lock_folder(archive, error);
    if (is_locked && !recorder_open(recorder, error) && error->cause == CAUSE_NO_SPACE)
        *error = (Error){0};
    if (error->kind)
        leave_folder(archive);
    return !error->kind;
}

bool archive_open(Archive *archive, const char *folder, Subject subject, double most_bytes,
                  Error *error)
{
    *archive =
        (Archive){{subject, {most_bytes / LEAST_PARTS, PART_SECONDS, 0, most_bytes}}, .lock = -1};
    if (file_expand(archive->folder, folder, -1, error) && !enter_folder(archive, error) &&
        (error->cause == CAUSE_NO_SPACE || error->cause == CAUSE_BAD_DISK))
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

static void add_sample(Archive *archive, Snapshot *snapshot)
{
    while (!recorder_add(&archive->recorder, snapshot, &archive->trouble) &&
           archive->trouble.cause == CAUSE_NO_SPACE && make_room(archive))
        archive->trouble = (Error){0};
}

static void recall_part(Reader *reader, Snapshot *answering, Snapshot *last)
{
    if (!last->groups && reader_read_last(reader, last) && value_int(last->host.state) == HOST_OK)
        return;
    Snapshot next = {0};
    reader_seek(reader, 0);
    while (reader_next(reader, &next, &(Error){0}))
        if (value_int(next.host.state) == HOST_OK)
            SWAP(next, *answering);
    snapshot_free(&next);
}

void archive_recall(const Archive *archive, Snapshot *answering, Snapshot *last)
{
    const Recorder *recorder = &archive->recorder;
    const ReaderOptions quiet = {0};
    for (size_t age = 1; age <= MIN(recorder->finished.count, MOST_RECALLED_PARTS); age++) {
        char path[PATH_MAX];
        part_name(path, recorder->path,
                  recorder->finished.items[recorder->finished.count - age].number);
        Reader *reader = reader_open(path, &quiet, &(Error){0});
        if (!reader)
            continue;
        recall_part(reader, answering, last);
        reader_close(reader);
        if (answering->groups || (last->groups && value_int(last->host.state) == HOST_OK))
            return;
    }
}

bool archive_add(Archive *archive, Snapshot *snapshot)
{
    bool had_trouble = archive->trouble.kind;
    if (had_trouble && snapshot->uptime < archive->retry_at)
        return false;

    /* Someone may have deleted the part at hand, or the whole folder. */
    const Recorder *recorder = &archive->recorder;
    if (access(recorder->writer ? recorder->file.path : archive->folder, F_OK) != 0)
        leave_folder(archive);
    archive->trouble = (Error){0};
    if (archive->lock >= 0 || enter_folder(archive, &archive->trouble))
        add_sample(archive, snapshot);
    archive->retry_at = snapshot->uptime + RETRY_INTERVALS * archive->recorder.subject.interval;
    return had_trouble != (archive->trouble.kind != ERROR_NONE);
}

void archive_close(Archive *archive)
{
    leave_folder(archive);
}
