#include "os/console.h"

#include "base/utf8.h"
#include "os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool console_write(Buffer *text, Error *error)
{
    int failure = text->failed ? ENOMEM : io_write_all(STDOUT_FILENO, text->data, text->length);
    buffer_clear(text);
    if (failure && failure != EPIPE)
        error_set(error, ERROR_FAILURE, "cannot write the output: %s", strerror(failure));
    return !failure;
}

void console_complain(const char *format, ...)
{
    char raw[1024];
    char clean[sizeof raw];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    utf8_clean(clean, sizeof clean, raw, strlen(raw));
    fprintf(stderr, "warptop: %s\n", clean);
}

bool console_is_watched(void)
{
    return isatty(STDERR_FILENO);
}

int console_width(int fd)
{
    struct winsize size = {0};
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : -1;
}

int console_height(int fd)
{
    struct winsize size = {0};
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_row : -1;
}

int console_redirect(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    int failure = fd < 0 || dup2(fd, STDOUT_FILENO) < 0 ? errno : 0;
    if (fd >= 0 && fd != STDOUT_FILENO)
        close(fd);
    return failure;
}

void console_reserve(void)
{
    /* Each is opened the wrong way round, so that using it fails as using a closed one does. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

void console_release(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}
