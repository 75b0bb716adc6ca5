#include "probe/system/procfs.h"

#include "os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 1024 * 1024
};

static const char *path_or(const char *variable, const char *usual)
{
    const char *chosen = getenv(variable);
    return chosen && *chosen ? chosen : usual;
}

const char *procfs_path(void)
{
    return path_or("WARPTOP_PROC_ROOT", "/proc");
}

const char *sysfs_path(void)
{
    return path_or("WARPTOP_SYS_ROOT", "/sys");
}

int procfs_open(Procfs *procfs, const char *path)
{
    *procfs = (Procfs){.root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (procfs->root < 0)
        return errno;
    struct statfs system;
    procfs->is_kernels = fstatfs(procfs->root, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
    return 0;
}

int procfs_open_under(Procfs *procfs, const Procfs *parent, const char *path)
{
    *procfs = (Procfs){.root = openat(parent->root, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    return procfs->root < 0 ? errno : 0;
}

void procfs_close(Procfs *procfs)
{
    if (procfs->root >= 0)
        close(procfs->root);
    procfs->root = -1;
    buffer_free(&procfs->contents);
}

static const char *text_unless(Procfs *procfs, int failure)
{
    errno = failure;
    return failure ? NULL : buffer_text(&procfs->contents);
}

const char *procfs_read(Procfs *procfs, const char *path)
{
    return text_unless(procfs, io_read_file(procfs->root, path, &procfs->contents, LARGEST_FILE));
}

const char *procfs_read_of(Procfs *procfs, int pid, const char *file)
{
    char path[64];
    text_format(path, sizeof path, "%d/%s", pid, file);
    return procfs_read(procfs, path);
}

const char *procfs_reread(Procfs *procfs, const char *path, int *fd)
{
    /* A plain file may be replaced, and a kept descriptor would go on showing the old one. */
    if (*fd < 0 && procfs->is_kernels)
        *fd = openat(procfs->root, path, O_RDONLY | O_CLOEXEC);
    if (*fd < 0)
        return procfs_read(procfs, path);
    return text_unless(procfs, io_read_all(*fd, &procfs->contents, LARGEST_FILE));
}

bool procfs_read_link(const Procfs *procfs, const char *path, char *target, size_t size)
{
    ssize_t length = readlinkat(procfs->root, path, target, size - 1);
    target[MAX(length, 0)] = '\0';
    return length > 0;
}

DIR *procfs_list(const Procfs *procfs, const char *path)
{
    int fd = openat(procfs->root, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing && fd >= 0)
        close(fd);
    return listing;
}

bool procfs_next_number(DIR *listing, int *number)
{
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (parse_index(span_of(entry->d_name), number))
            return true;
    return false;
}

size_t procfs_scan_numbers(const char *text, double *numbers, size_t count)
{
    for (size_t found = 0; found < count; found++) {
        while (*text == ' ' || *text == '\t')
            text++;
        bool negative = *text == '-';
        text += negative;
        if (*text < '0' || *text > '9')
            return found;
        uint64_t number = 0;
        while (*text >= '0' && *text <= '9')
            number = number * 10 + (uint64_t)(*text++ - '0');
        numbers[found] = negative ? -(double)number : (double)number;
    }
    return count;
}

double procfs_labelled_number(const char *text, const char *label)
{
    double number = NAN;
    const char *found = text ? strstr(text, label) : NULL;
    while (found && found != text && found[-1] != '\n')
        found = strstr(found + 1, label);
    if (found)
        procfs_scan_numbers(found + strlen(label), &number, 1);
    return number;
}

bool procfs_has_our_pids(Procfs *procfs)
{
    const char *status = procfs_read(procfs, "self/status");
    const char *nested = status ? text_after(status, "\nNSpid:") : NULL;
    double pids[2];
    return procfs_labelled_number(status, "Pid:") == getpid() &&
           (!nested || procfs_scan_numbers(nested, pids, COUNT_OF(pids)) == 1);
}
