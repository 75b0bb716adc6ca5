#include "store/file_list.h"

#include "base/text.h"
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

/* A part ends before the next begins. Starts that are out of order show a clock that was set, and
 * then nothing is concluded from them. */
void file_list_narrow(FileList *list, TimeRange range)
{
    if (range.since == 0 && range.until == 0)
        return;
    ListedFile *previous = NULL;
    const char *previous_path = "";
    double previous_start = NAN;
    ARRAY_EACH (file, list->files) {
        const char *path = file->path;
        double start = recording_peek_start(path);
        bool follows = previous && previous_start <= start && part_precedes(previous_path, path);
        if (follows && start <= range.since)
            previous->path = NULL;
        if (follows && start > range_end(range))
            file->path = NULL;
        previous = file;
        previous_path = path;
        previous_start = start;
    }
    ARRAY_KEEP(file, list->files, file->path);
}

void file_list_free(FileList *list)
{
    ARRAY_FREE(list->files);
    arena_free(&list->text);
}
