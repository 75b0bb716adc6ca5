#include "probe/kernels/folder.h"

#include "os/io.h"
#include "probe/kernels/library.h"
#include "probe/kernels/traced_process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define ROOT_VARIABLE "WARPTOP_TRACE_ROOT"
#define PREFIX "warptop-kernels-"
#define LIBRARY_PREFIX "/libwarptop_tracer-"

/* The places for folders, the best first. $TMPDIR is not one, as a viewer's may differ. */
typedef struct {
    const char *items[3];
    size_t count;
    char runtime[32];
} Roots;

static void find_roots(Roots *roots)
{
    const char *chosen = getenv(ROOT_VARIABLE);
    *roots =
        chosen && *chosen ? (Roots){{chosen}, 1} : (Roots){{"/dev/shm", "/tmp", roots->runtime}, 3};
    text_format(roots->runtime, sizeof roots->runtime, "/run/user/%u", geteuid());
}

static DIR *open_listing(int parent, const char *path)
{
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    if (fd >= 0 && !listing)
        close(fd);
    return listing;
}

static bool is_owned_by(DIR *listing, uid_t user)
{
    struct stat info;
    return fstat(dirfd(listing), &info) == 0 && info.st_uid == user;
}

void trace_folders_visit(FolderVisitor *visit, void *context)
{
    Roots roots;
    find_roots(&roots);
    for (size_t i = 0; i < roots.count; i++) {
        DIR *root = opendir(roots.items[i]);
        for (const struct dirent *entry; root && (entry = readdir(root));) {
            DIR *listing = text_starts_with(entry->d_name, PREFIX)
                               ? open_listing(dirfd(root), entry->d_name)
                               : NULL;
            if (listing && (geteuid() == 0 || is_owned_by(listing, geteuid())))
                visit(listing, entry->d_name, context);
            if (listing)
                closedir(listing);
        }
        if (root)
            closedir(root);
    }
}

/* A tracer that is still running may add a file at any moment, so this can take several tries. */
static void remove_folder(DIR *listing, int parent, const char *path)
{
    for (int tries = 0; tries < 100; tries++) {
        rewinddir(listing);
        for (const struct dirent *entry; (entry = readdir(listing));)
            unlinkat(dirfd(listing), entry->d_name, 0);
        if (unlinkat(parent, path, AT_REMOVEDIR) == 0 || errno != ENOTEMPTY)
            return;
    }
}

/* An empty folder may be one that is about to be locked. */
static void remove_if_abandoned(DIR *listing, const char *name, void *unused)
{
    (void)unused;
    size_t entries = 0;
    while (readdir(listing))
        entries++;
    if (entries <= 2 || !is_owned_by(listing, geteuid()) ||
        flock(dirfd(listing), LOCK_EX | LOCK_NB) != 0 || traced_process_any_runs(listing))
        return;
    int root = openat(dirfd(listing), "..", O_PATH | O_CLOEXEC);
    if (root >= 0) {
        remove_folder(listing, root, name);
        close(root);
    }
}

/* A process may outlive the folder, or be on another host, where anyone could make a folder of that
 * name. So the library's own name is a secret. */
static int write_library(TraceFolder *folder)
{
    uint64_t secret;
    if (getrandom(&secret, sizeof secret, 0) != sizeof secret)
        return errno;
    text_format(folder->library, sizeof folder->library, "%s" LIBRARY_PREFIX "%016" PRIx64 ".so",
                folder->path, secret);
    int fd = open(folder->library, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    if (fd < 0)
        return errno;
    Span image = tracer_library();
    int failure = io_write_all(fd, image.start, image.length);
    return close(fd) != 0 && !failure ? errno : failure;
}

/* Returns NULL, or why this place will not do. */
static const char *make_in(TraceFolder *folder, const char *root)
{
    struct statvfs mount;
    char whole[PATH_MAX]; /* the command may change its working folder */
    if (!realpath(root, whole) || statvfs(whole, &mount) != 0)
        return strerror(errno);
    if (mount.f_flag & ST_NOEXEC)
        return "mounted noexec";
    text_format(folder->path, sizeof folder->path, "%s/" PREFIX "XXXXXX", whole);
    if (!mkdtemp(folder->path))
        return strerror(errno);

    folder->listing = open_listing(AT_FDCWD, folder->path);
    if (!folder->listing) {
        int failure = errno;
        rmdir(folder->path);
        return strerror(failure);
    }
    flock(dirfd(folder->listing), LOCK_SH);
    int failure = write_library(folder);
    if (failure)
        trace_folder_remove(folder);
    return failure ? strerror(failure) : NULL;
}

bool trace_folder_make(TraceFolder *folder, Error *error)
{
    /* Another run's tracer gives way: that run is further out, or has long ended. */
    const char *other = getenv(INJECTION_VARIABLE);
    if (other && *other && !strstr(other, LIBRARY_PREFIX)) {
        error_set(error, ERROR_FAILURE,
                  "CUDA loads only one tool, and " INJECTION_VARIABLE " is set to %s already",
                  other);
        return error_add_cure(error, "Unset it, or leave the other profiler out");
    }
    trace_folders_visit(remove_if_abandoned, NULL);

    Roots roots;
    Buffer obstacles = {0};
    find_roots(&roots);
    for (size_t i = 0; i < roots.count && !folder->listing; i++) {
        const char *obstacle = make_in(folder, roots.items[i]);
        if (obstacle)
            buffer_printf(&obstacles, "%s%s: %s", i ? "; " : "", roots.items[i], obstacle);
    }
    if (!folder->listing) {
        error_set(error, ERROR_FAILURE, "there is no place for the trace (%s)",
                  buffer_text(&obstacles));
        error_add_cure(error, "Set " ROOT_VARIABLE " to a local folder that has room, and from "
                              "which programs may run");
    }
    buffer_free(&obstacles);
    return folder->listing;
}

void trace_folder_inject(const TraceFolder *folder)
{
    setenv(INJECTION_VARIABLE, folder->library, true);
    setenv(TRACE_FOLDER_VARIABLE, folder->path, true);
}

bool trace_folder_check(const TraceFolder *folder, Error *error)
{
    if (access(folder->path, F_OK) == 0 || errno != ENOENT)
        return true;
    error_set(error, ERROR_FAILURE, "%s was removed, so later kernels are missing", folder->path);
    return error_add_cure(error, "Set " ROOT_VARIABLE " to a folder that nothing cleans up; "
                                 "systemd may empty /dev/shm when you log out");
}

void trace_folder_remove(TraceFolder *folder)
{
    if (!folder->listing)
        return;
    remove_folder(folder->listing, AT_FDCWD, folder->path);
    closedir(folder->listing);
    folder->listing = NULL;
}
