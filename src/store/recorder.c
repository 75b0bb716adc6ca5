#include "store/recorder.h"

#include "codec/reader.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

/* Where a part's number goes. */
static const char *ending_of(const Recorder *recorder)
{
    const char *name = span_basename(span_of(recorder->path)).start;
    const char *ending = strstr(name, ".jsonl");
    if (!ending)
        ending = *name && strrchr(name + 1, '.') ? strrchr(name, '.') : name + strlen(name);
    return ending;
}

static void name_part(const Recorder *recorder, int part, char path[PATH_MAX])
{
    const char *ending = ending_of(recorder);
    text_format(path, PATH_MAX, "%.*s.%05d%s", (int)(ending - recorder->path), recorder->path, part,
                ending);
}

static bool is_recording(const char *path)
{
    Error unused = {0};
    const ReaderOptions quiet = {0};
    Reader *reader = reader_open(path, &quiet, &unused);
    bool is_ours = reader && !reader_is_log(reader);
    if (reader)
        reader_close(reader);
    return is_ours;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

/* A recorder that restarts goes on from the highest number, and its limit covers the earlier parts.
 */
static void find_earlier_parts(Recorder *recorder)
{
    char path[PATH_MAX];
    const char *name = span_basename(span_of(recorder->path)).start;
    size_t stem = (size_t)(ending_of(recorder) - name);
    text_format(path, sizeof path, "%.*s.", (int)(name - recorder->path), recorder->path);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *digits = entry->d_name + MIN(stem + 1, strlen(entry->d_name));
        int part;
        if (!parse_index((Span){digits, strspn(digits, "0123456789")}, &part) || part > INT_MAX / 2)
            continue;
        name_part(recorder, part, path);
        if (!span_is(span_basename(span_of(path)), entry->d_name))
            continue;
        recorder->part = MAX(recorder->part, part);
        if (recorder->rotation.keep && is_recording(path))
            ARRAY_ADD(recorder->parts, part);
    }
    closedir(folder);
    ARRAY_SORT(recorder->parts, ascending);
}

bool recorder_open(Recorder *recorder, Error *error)
{
    char path[PATH_MAX];
    text_copy(path, sizeof path, recorder->path);
    if (recorder->rotation.bytes > 0 || recorder->rotation.seconds > 0) {
        if (!recorder->part)
            find_earlier_parts(recorder);
        name_part(recorder, ++recorder->part, path);
        ARRAY_ADD(recorder->parts, recorder->part);
    }
    return file_claim(&recorder->file, path, recorder->rules, error);
}

static void drop_old_parts(Recorder *recorder)
{
    while (recorder->rotation.keep && recorder->parts.count > (size_t)recorder->rotation.keep) {
        char path[PATH_MAX];
        int oldest = recorder->parts.items[0];
        name_part(recorder, oldest, path);
        unlink(path);
        ARRAY_KEEP(part, recorder->parts, *part != oldest);
    }
}

static bool close_file(Recorder *recorder, Error *error)
{
    int failure =
        recorder->writer ? recording_writer_close(recorder->writer, &recorder->subject) : 0;
    recorder->writer = NULL;
    return !failure || file_error(recorder->file.path, failure, error);
}

static bool is_full(const Recorder *recorder, const Snapshot *snapshot)
{
    const Rotation *limits = &recorder->rotation;
    return (limits->bytes > 0 && recording_writer_bytes(recorder->writer) >= limits->bytes) ||
           (limits->seconds > 0 && snapshot->uptime - recorder->file_began >=
                                       limits->seconds - recorder->subject.interval / 2);
}

bool recorder_add(Recorder *recorder, Snapshot *snapshot, Error *error)
{
    if (recorder->writer && is_full(recorder, snapshot) &&
        !(close_file(recorder, error) && recorder_open(recorder, error)))
        return false;
    if (!recorder->writer) {
        recorder->writer = recording_writer_open(file_take(&recorder->file), &recorder->subject);
        recorder->file_began = snapshot->uptime;
    }
    int failure = recorder->writer ? recording_writer_add(recorder->writer, snapshot) : ENOMEM;
    if (failure)
        return file_error(recorder->file.path, failure, error);
    drop_old_parts(recorder);
    return true;
}

void recorder_close(Recorder *recorder, Error *error)
{
    Error closing = {0};
    if (!close_file(recorder, &closing) && !error->kind)
        *error = closing;
    file_abandon(&recorder->file);
    ARRAY_FREE(recorder->parts);
}
