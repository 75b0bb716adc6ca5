#include "store/recorder.h"

#include "codec/reader.h"
#include "codec/recording/peek.h"
#include "store/parts.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool rotates(const Recorder *recorder)
{
    return recorder->rotation.bytes > 0 || recorder->rotation.seconds > 0;
}

/* Any other file that has a part's name is someone's own. */
static bool is_recording(const char *path)
{
    if (!isnan(recording_peek_start(path)))
        return true;
    const ReaderOptions quiet = {0};
    Reader *reader = reader_open(path, &quiet, &(Error){0});
    bool is_ours = reader && !reader_is_log(reader);
    if (reader)
        reader_close(reader);
    return is_ours;
}

static void count_part(Recorder *recorder, RecordedPart part)
{
    bool has_limit = recorder->rotation.keep || recorder->rotation.all_bytes > 0;
    if (has_limit && ARRAY_ADD(recorder->finished, part))
        recorder->finished_bytes += part.bytes;
}

static int by_number(const void *a, const void *b)
{
    return COMPARE(((const RecordedPart *)a)->number, ((const RecordedPart *)b)->number);
}

/* A recorder that restarts goes on from the highest number, and its limits cover the earlier parts.
 * An empty one, as a killed recorder leaves, must not take the place of one that has samples. */
static bool find_earlier_parts(Recorder *recorder, Error *error)
{
    char path[PATH_MAX];
    int folder_length = (int)(span_basename(span_of(recorder->path)).start - recorder->path);
    text_format(path, sizeof path, "%.*s.", folder_length, recorder->path);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && !error->kind && (entry = readdir(folder));) {
        char whole[PATH_MAX];
        struct stat info;
        text_format(path, sizeof path, "%.*s%s", folder_length, recorder->path, entry->d_name);
        int number = part_parse(path, whole);
        if (!number || !text_equal(whole, recorder->path) || stat(path, &info) != 0)
            continue;
        if (S_ISREG(info.st_mode) && file_is_being_written(path))
            file_error(recorder->path, EWOULDBLOCK, error);
        else if (S_ISREG(info.st_mode) && !info.st_size && unlink(path) == 0)
            continue;
        else if (is_recording(path))
            count_part(recorder, (RecordedPart){number, (double)info.st_size});
        recorder->number = MAX(recorder->number, number);
    }
    if (folder)
        closedir(folder);
    ARRAY_SORT(recorder->finished, by_number);
    return !error->kind;
}

/* A part is never overwritten: one that appears meanwhile is another recorder's. */
static bool claim_next_part(Recorder *recorder, OutputFile *file, Error *error)
{
    char path[PATH_MAX];
    part_name(path, recorder->path, recorder->number + 1);
    bool ok = file_claim(file, path, (FileRules){.mode = recorder->rules.mode}, error);
    bool is_taken = !ok && access(path, F_OK) == 0;
    recorder->number += ok || is_taken;
    return is_taken ? file_error(recorder->path, EWOULDBLOCK, error) : ok;
}

bool recorder_open(Recorder *recorder, Error *error)
{
    if (!rotates(recorder))
        return file_claim(&recorder->file, recorder->path, recorder->rules, error);
    return find_earlier_parts(recorder, error) && claim_next_part(recorder, &recorder->file, error);
}

void recorder_drop_oldest(Recorder *recorder)
{
    char path[PATH_MAX];
    RecordedPart *oldest = recorder->finished.items;
    part_name(path, recorder->path, oldest->number);
    unlink(path);
    recorder->finished_bytes -= oldest->bytes;
    memmove(oldest, oldest + 1, --recorder->finished.count * sizeof *oldest);
}

/* It leaves room for a whole part more, which is enough for the next sample. */
static void drop_old_parts(Recorder *recorder)
{
    const Rotation *limits = &recorder->rotation;
    double own_bytes = recorder->writer ? recording_writer_bytes(recorder->writer) : 0;
    double room = limits->all_bytes - own_bytes - limits->bytes;
    while (recorder->finished.count &&
           ((limits->keep && recorder->finished.count >= (size_t)limits->keep) ||
            (limits->all_bytes > 0 && recorder->finished_bytes > room)))
        recorder_drop_oldest(recorder);
}

/* A new file that got no sample is removed. Returns 0 or an errno value. */
static int close_file(Recorder *recorder)
{
    if (!recorder->writer)
        return 0;
    int failure = recording_writer_close(recorder->writer, &recorder->subject);
    struct stat info;
    recorder->writer = NULL;
    if (!recorder->has_sample && recorder->file.is_new)
        unlink(recorder->file.path);
    else if (rotates(recorder) && stat(recorder->file.path, &info) == 0)
        count_part(recorder, (RecordedPart){recorder->file_number, (double)info.st_size});
    return failure;
}

/* The next part is claimed first, so that the name is never free for another recorder. */
static bool rotate(Recorder *recorder, Error *error)
{
    OutputFile next = {0};
    bool ok = claim_next_part(recorder, &next, error);
    int failure = close_file(recorder);
    if (ok && failure)
        ok = file_error(recorder->file.path, failure, error);
    recorder->file = next;
    return ok;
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
    bool needs_part = recorder->writer ? is_full(recorder, snapshot) : !recorder->file.is_open;
    if (needs_part && !rotate(recorder, error))
        return false;
    drop_old_parts(recorder); /* first, as on a full disk that is what makes room */
    if (!recorder->writer) {
        recorder->writer = recording_writer_open(file_take(&recorder->file), &recorder->subject);
        recorder->file_began = snapshot->uptime;
        recorder->file_number = recorder->number;
        recorder->has_sample = false;
    }
    int failure = recorder->writer ? recording_writer_add(recorder->writer, snapshot) : ENOMEM;
    recorder->has_sample |= !failure;
    if (!failure)
        return true;
    close_file(recorder);
    recorder->number -= !recorder->has_sample;
    return file_error(recorder->file.path, failure, error);
}

void recorder_close(Recorder *recorder, Error *error)
{
    int failure = close_file(recorder);
    if (failure && !error->kind)
        file_error(recorder->file.path, failure, error);
    file_abandon(&recorder->file);
    ARRAY_FREE(recorder->finished);
}
