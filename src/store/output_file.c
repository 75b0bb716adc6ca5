#include "store/output_file.h"

#include "codec/recording/peek.h"
#include "os/clock.h"
#include "os/io.h"
#include "os/names.h"
#include "store/file_list.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_PAUSE 0.01 /* seconds */

enum {
    LOCK_TRIES = 10
};

bool file_error(const char *path, int failure, Error *error)
{
    if (failure == EEXIST)
        return error_set(error, ERROR_FAILURE, "%s exists; --force overwrites it", path);
    if (failure == EWOULDBLOCK)
        return error_set(error, ERROR_FAILURE, "another warptop is writing %s", path);
    error_set(error, ERROR_FAILURE, "cannot write %s: %s", path, strerror(failure));
    error->cause = failure == ENOSPC || failure == EDQUOT ? CAUSE_NO_SPACE
                   : failure == EROFS || failure == EIO   ? CAUSE_BAD_DISK
                                                          : CAUSE_OTHER;
    return false;
}

bool file_is_being_written(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return is_locked;
}

static bool add_placeholder(Buffer *out, char letter, int rank, Error *error)
{
    if (letter == 'h')
        buffer_add_text(out, names_own_host().text);
    else if (letter == 'p' || (letter == 'r' && rank >= 0))
        buffer_printf(out, "%d", letter == 'p' ? getpid() : rank);
    else if (letter == '%')
        buffer_add_char(out, '%');
    else
        return error_set(
            error, ERROR_USAGE, "%s",
            letter == 'r'
                ? "%r needs a rank, but no launcher such as mpirun or srun has started warptop"
                : "a file's name may hold %h, %r, %p and %%, but no other % sign");
    return true;
}

bool file_expand(char path[PATH_MAX], const char *pattern, int rank, Error *error)
{
    Buffer out = {0};
    bool ok = true;
    for (; ok && *pattern; pattern++) {
        if (*pattern == '%')
            ok = add_placeholder(&out, *++pattern, rank, error);
        else
            buffer_add_char(&out, *pattern);
    }
    text_copy(path, PATH_MAX, buffer_text(&out));
    ok = ok && (out.length < PATH_MAX || file_error("a file", ENAMETOOLONG, error));
    buffer_free(&out);
    return ok;
}

static bool is_same_file(const struct stat *file, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

bool file_is(int fd, const char *path)
{
    struct stat file;
    return fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && is_same_file(&file, path);
}

/* file_is_being_written holds a lock for an instant, which must not pass for a writer's. A file
 * system that has no locks is written without one. */
static bool lock(int fd)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        io_wait(-1, clock_monotonic() + LOCK_PAUSE);
    }
    return false;
}

/* Of a folder's files, only the recordings are read. */
static bool is_input(const struct stat *file, FileRules rules)
{
    FileList list = {0};
    bool is_among = false;
    file_list_make(&list, rules.inputs, (size_t)rules.input_count, &(Error){0});
    ARRAY_EACH (input, list.files)
        is_among |= is_same_file(file, input->path) &&
                    (input->is_named || !isnan(recording_peek_start(input->path)));
    file_list_free(&list);
    return is_among;
}

bool file_claim(OutputFile *file, const char *path, FileRules rules, Error *error)
{
    if (!path)
        return true;
    text_copy(file->path, sizeof file->path, path);

    /* As with /dev/stdout: what is written there must follow what is there. */
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (file_is(fd, path)) {
            file->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
            return file->is_open = file->is_shared = true;
        }
    }

    /* Writing to a device or a pipe overwrites nothing. */
    struct stat old;
    file->is_new = stat(path, &old) != 0;
    bool is_file = file->is_new || S_ISREG(old.st_mode);
    if (!file->is_new && is_file && is_input(&old, rules))
        return error_set(error, ERROR_USAGE, "%s is also an input, and would be lost", path);

    file->overwrites = rules.overwrites;
    bool must_be_new = is_file && !rules.overwrites;
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (must_be_new ? O_EXCL : 0);
    file->fd = open(path, flags, rules.mode ? rules.mode : 0666);
    int failure = file->fd < 0 ? errno : 0;
    if (failure == EEXIST && file_is_being_written(path))
        failure = EWOULDBLOCK;

    if (!failure && is_file && !lock(file->fd)) {
        failure = EWOULDBLOCK;
        close(file->fd);
    }
    file->is_open = !failure;
    return file->is_open || file_error(path, failure, error);
}

int file_take(OutputFile *file)
{
    struct stat info;
    file->is_open = false;
    if (!file->is_shared && fstat(file->fd, &info) == 0 && S_ISREG(info.st_mode) &&
        ftruncate(file->fd, 0) != 0) {
        close(file->fd);
        return -1; /* which fails the first write */
    }
    return file->fd;
}

void file_abandon(OutputFile *file)
{
    if (file->is_open)
        close(file->fd);
    if (file->is_open && file->is_new)
        unlink(file->path);
    file->is_open = file->is_postponed = false;
}

void file_postpone(OutputFile *file)
{
    struct stat info;
    if (!file->is_open || !file->is_new || lstat(file->path, &info) != 0 || !S_ISREG(info.st_mode))
        return;
    file_abandon(file);
    file->is_postponed = true;
}

/* If another program has taken the name meanwhile, both files are kept: this one gets a name beside
 * it, which the error gives. */
static bool claim_postponed(OutputFile *file, Error *error)
{
    char wanted[PATH_MAX];
    text_copy(wanted, sizeof wanted, file->path);
    file->is_postponed = false;
    if (file_claim(file, wanted, (FileRules){file->overwrites}, error))
        return true;
    if (access(wanted, F_OK) != 0)
        return false;

    char other[PATH_MAX];
    text_format(other, sizeof other, "%s.%s-%d", wanted, names_own_host().text, getpid());
    if (file_claim(file, other, (FileRules){0}, error))
        error_set(error, ERROR_FAILURE, "something else has written %s, so this one is %s", wanted,
                  other);
    return false;
}

bool file_write_text(OutputFile *file, const Buffer *text, Error *error)
{
    bool has_its_name = !file->is_postponed || claim_postponed(file, error);
    int failure = 0;
    if (file->is_open) {
        int fd = file_take(file);
        failure = text->failed ? ENOMEM : io_write_promptly(fd, text->data, text->length);
        if (close(fd) != 0 && !failure)
            failure = errno;
    }
    return failure ? file_error(file->path, failure, error) : has_its_name;
}

bool file_write_summary(OutputFile *file, SummaryWriter *write, const Summary *summary,
                        Error *error)
{
    Buffer text = {0};
    if (file->is_open || file->is_postponed)
        write(&text, summary);
    bool ok = file_write_text(file, &text, error);
    buffer_free(&text);
    return ok;
}
