#include "store/output_file.h"

#include "os/io.h"

#include "os/names.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_error(const char *path, int failure, Error *error)
{
    if (failure == EEXIST)
        return error_set(error, ERROR_FAILURE, "%s exists; --force overwrites it", path);
    return error_set(error, ERROR_FAILURE, "cannot write %s: %s", path, strerror(failure));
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
    for (int i = 0; !file->is_new && is_file && i < rules.input_count; i++)
        if (is_same_file(&old, rules.inputs[i]))
            return error_set(error, ERROR_USAGE, "%s is also an input, and would be lost", path);

    file->overwrites = rules.overwrites;
    bool must_be_new = is_file && !rules.overwrites;
    file->fd =
        open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (must_be_new ? O_EXCL : 0), 0666);
    file->is_open = file->fd >= 0;
    return file->is_open || file_error(path, errno, error);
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

bool file_write_summary(OutputFile *file, SummaryWriter *write, const Summary *summary,
                        Error *error)
{
    if (!file->is_open && !file->is_postponed)
        return true;
    Buffer text = {0};
    write(&text, summary);
    bool has_its_name = !file->is_postponed || claim_postponed(file, error);
    int failure = 0;
    if (file->is_open) {
        int fd = file_take(file);
        failure = text.failed ? ENOMEM : io_write_promptly(fd, text.data, text.length);
        if (close(fd) != 0 && !failure)
            failure = errno;
    }
    buffer_free(&text);
    return failure ? file_error(file->path, failure, error) : has_its_name;
}
