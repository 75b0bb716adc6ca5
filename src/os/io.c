#include "os/io.h"

#include "os/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum {
    READ_STEP = 4096,
    STALL_MS = 2000,
    MOST_DESCRIPTORS_TRIED = 4096
};

static int put_all(int fd, const char *bytes, size_t size, bool is_socket, int timeout_ms)
{
    while (size) {
        ssize_t written = is_socket ? send(fd, bytes, size, MSG_NOSIGNAL) : write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, timeout_ms) == 0)
                return ETIMEDOUT;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int io_write_all(int fd, const void *bytes, size_t size)
{
    return put_all(fd, bytes, size, false, -1);
}

int io_write_promptly(int fd, const void *bytes, size_t size)
{
    return put_all(fd, bytes, size, false, STALL_MS);
}

int io_send_all(int socket, const void *bytes, size_t size)
{
    return put_all(socket, bytes, size, true, -1);
}

static size_t room_for_next_read(const Buffer *contents)
{
    size_t spare = contents->capacity - contents->length;
    return spare > READ_STEP ? spare - 1 : READ_STEP;
}

int io_read_all(int fd, Buffer *contents, size_t limit)
{
    buffer_clear(contents);
    while (contents->length <= limit) {
        size_t wanted = room_for_next_read(contents);
        char *room = buffer_reserve(contents, wanted);
        if (!room)
            return ENOMEM;
        ssize_t count = pread(fd, room, wanted, (off_t)contents->length);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return errno;
        buffer_commit(contents, (size_t)count);

        /* A read of /proc is short only at the end, or by one line that would not fit the page. */
        if (count < READ_STEP / 2 && contents->length <= limit)
            return 0;
    }
    buffer_truncate(contents, limit);
    return EFBIG;
}

int io_read_file(int directory, const char *path, Buffer *contents, size_t limit)
{
    buffer_clear(contents);
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int failure = io_read_all(fd, contents, limit);
    close(fd);
    return failure;
}

int io_read_more(int fd, Buffer *contents)
{
    size_t wanted = room_for_next_read(contents);
    char *room = buffer_reserve(contents, wanted);
    if (!room)
        return ENOMEM;
    ssize_t count = read(fd, room, wanted);
    if (count <= 0)
        return count ? errno : EPIPE;
    buffer_commit(contents, (size_t)count);
    return 0;
}

bool io_wait(int fd, double deadline)
{
    struct pollfd input = {.fd = fd, .events = POLLIN};
    int ready;
    do
        ready = poll(&input, 1, clock_milliseconds_until(deadline));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

bool io_wait_either(Wakeup *wakeup, int fd, double deadline)
{
    const double longest = 3600;
    struct pollfd inputs[] = {{wakeup->fd, POLLIN, 0}, {fd, POLLIN, 0}};
    double seconds = MIN(deadline, wakeup->deadline) - clock_monotonic();
    struct timespec timeout = clock_timespec(CLAMP(seconds, 0, longest));
    wakeup->was_interrupted = ppoll(inputs, COUNT_OF(inputs), &timeout, wakeup->mask) < 0;
    wakeup->has_input = inputs[0].revents & POLLIN;
    wakeup->has_closed = inputs[0].revents & (POLLHUP | POLLERR | POLLNVAL);
    return inputs[0].revents || wakeup->was_interrupted;
}

void io_close_from(int first)
{
    if (syscall(SYS_close_range, first, ~0U, 0) != 0) /* before Linux 5.9 */
        for (int fd = first; fd < MOST_DESCRIPTORS_TRIED; fd++)
            close(fd);
}

void io_close_inherited(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && !(fcntl(fd, F_GETFD) & FD_CLOEXEC))
            close(fd);
    }
    closedir(folder);
}

size_t io_allow_most_descriptors(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    struct rlimit raised = {files.rlim_max, files.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
}
