#include "tracer/trace_writer.h"

#include "tracer/system.h"
#include "tracer/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_path(char *path, const char *folder, const char *prefix, uint64_t id,
                      const char *suffix)
{
    return snprintf(path, PATH_MAX, "%s/%s%d-%016" PRIx64 "%s", folder, prefix, getpid(), id,
                    suffix) < PATH_MAX;
}

bool trace_writer_init(TraceWriter *writer, const char *folder)
{
    /* A pid comes again after an exec, and in each container. */
    uint64_t id = system_monotonic();

    char *absolute = realpath(folder, NULL); /* the program may change its directory */
    bool is_ready = absolute && make_path(writer->path, absolute, "", id, "") &&
                    make_path(writer->draft_path, absolute, ".", id, "") &&
                    make_path(writer->error_path, absolute, "", id, TRACE_ERROR_SUFFIX);
    free(absolute);
    writer->reported_error = 0;
    return is_ready;
}

/* Writing past the limit would raise SIGXFSZ, which kills. */
static bool is_within_limit(size_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static int write_all(int fd, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written <= 0)
            return written < 0 ? errno : EIO;
        bytes += written;
        size -= written;
    }
    return 0;
}

static int replace_file(const TraceWriter *writer, const void *bytes, size_t size)
{
    int fd = open(writer->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    fchmod(fd, 0600); /* whatever the program's umask */
    int error = is_within_limit(size) ? write_all(fd, bytes, size) : EFBIG;
    if (close(fd) != 0 && !error)
        error = errno;
    if (!error && rename(writer->draft_path, writer->path) != 0)
        error = errno;
    return error;
}

/* A short link lives in its inode, so it can be made on a full disk. */
static void report(TraceWriter *writer, int error)
{
    unlink(writer->error_path);
    char number[16];
    snprintf(number, sizeof number, "%d", error);
    writer->reported_error = error && symlink(number, writer->error_path) == 0 ? error : 0;
}

int trace_writer_write(TraceWriter *writer, const void *bytes, size_t size)
{
    int error = replace_file(writer, bytes, size);
    if (error)
        unlink(writer->draft_path);
    if (error != writer->reported_error && !trace_writer_is_orphaned(error))
        report(writer, error);
    return error;
}

bool trace_writer_is_orphaned(int error)
{
    return error == ENOENT || error == ENOTDIR || error == ESTALE;
}
