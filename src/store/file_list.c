#include "store/file_list.h"

#include "base/text.h"
#include "codec/file_times.h"
#include "codec/recording/peek.h"
#include "store/parts.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

static bool add_file(FileList *list, const char *path, bool is_named)
{
    ListedFile file = {arena_copy(&list->text, path, strlen(path)), is_named};
    return file.path && ARRAY_ADD(list->files, file);
}

static bool add_folder(FileList *list, const char *folder, Error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_set(error, ERROR_FAILURE, "cannot read %s: %s", folder, strerror(errno));
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct stat info;
        text_format(path, sizeof path, "%s%s%s", folder, slash, entry->d_name);
        if (entry->d_name[0] != '.' &&
            (entry->d_type == DT_REG || (stat(path, &info) == 0 && S_ISREG(info.st_mode))))
            ok = add_file(list, path, false);
    }
    closedir(listing);
    return ok || error_out_of_memory(error);
}

static int by_path(const void *first, const void *second)
{
    const ListedFile *a = first;
    const ListedFile *b = second;
    int order = strverscmp(a->path, b->path);
    return order ? order : COMPARE(b->is_named, a->is_named);
}

bool file_list_make(FileList *list, char *const *paths, size_t count, Error *error)
{
    for (char *const *path = paths; path < paths + count; path++) {
        struct stat info;
        bool is_folder = stat(*path, &info) == 0 && S_ISDIR(info.st_mode);
        if (is_folder ? !add_folder(list, *path, error)
                      : !add_file(list, *path, true) && !error_out_of_memory(error))
            return false;
    }
    ARRAY_SORT(list->files, by_path);
    const char *previous = "";
    ARRAY_EACH (file, list->files) {
        const char *path = file->path;
        file->path = file > list->files.items && text_equal(path, previous) ? NULL : path;
        previous = path;
    }
    ARRAY_KEEP(file, list->files, file->path);
    return true;
}

/* A file's start, and whether it is the next part after the file before it and starts no sooner. */
typedef struct {
    double time;
    bool follows;
} Start;

/* A part ends before the next begins, unless the clock was set back in it. Only a part that is
 * near the range, or whose neighbours' starts show such a step, is opened to rule that out. */
static bool is_outside(const char *path, const Start *own, TimeRange range)
{
    bool is_before = own[1].follows && own[1].time <= range.since;
    bool is_after = own->follows && own->time > range_end(range);
    bool is_far = is_before ? own[2].follows && own[2].time <= range.since
                            : is_after && own[1].follows && own[-1].time > range_end(range);
    return (is_before || is_after) && (is_far || !file_clock_goes_back(path));
}

void file_list_narrow(FileList *list, TimeRange range)
{
    ListedFile *files = list->files.items;
    bool has_limit = range.since > 0 || range.until > 0;
    Start *starts = has_limit ? calloc(list->files.count + 2, sizeof *starts) : NULL;
    if (!starts)
        return;
    for (size_t i = 0; i < list->files.count; i++) {
        starts[i].time = recording_peek_start(files[i].path);
        starts[i].follows = i && starts[i - 1].time <= starts[i].time &&
                            part_precedes(files[i - 1].path, files[i].path);
    }
    for (size_t i = 0; i < list->files.count; i++)
        if (is_outside(files[i].path, &starts[i], range))
            files[i].path = NULL;
    ARRAY_KEEP(file, list->files, file->path);
    free(starts);
}

void file_list_free(FileList *list)
{
    ARRAY_FREE(list->files);
    arena_free(&list->text);
}
