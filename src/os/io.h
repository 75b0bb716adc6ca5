/* Whole reads and writes on descriptors. Each returns 0 or an errno value. */
#pragma once

#include "base/buffer.h"
#include <signal.h>

int io_write_all(int fd, const void *bytes, size_t size);

/* Gives ETIMEDOUT if a descriptor that does not block takes nothing for two seconds. */
int io_write_promptly(int fd, const void *bytes, size_t size);

/* For sockets: a closed peer gives EPIPE, never SIGPIPE. */
int io_send_all(int socket, const void *bytes, size_t size);

/* Replaces `contents` with the file from its first byte, so a kept descriptor can be read again.
 * A file of more than `limit` bytes gives EFBIG, with its first `limit` bytes in `contents`. */
int io_read_all(int fd, Buffer *contents, size_t limit);

/* The same for a path, which is relative to `directory` as in openat. */
int io_read_file(int directory, const char *path, Buffer *contents, size_t limit);

/* Appends what one read gives. The end of the input gives EPIPE. */
int io_read_more(int fd, Buffer *contents);

/* Closes this descriptor and every higher one. */
void io_close_from(int first);

/* Closes those above stderr that an exec would keep: the ones that this program was given. */
void io_close_inherited(void);

/* Raises the limit on open descriptors as far as it may go, and returns it. */
size_t io_allow_most_descriptors(void);

/* Waits until there is input or the deadline passes. A negative `fd` only waits. */
bool io_wait(int fd, double deadline);

/* Something to wait for beside a descriptor of one's own. */
typedef struct {
    int fd;               /* negative for none */
    double deadline;      /* monotonic, and may be infinite */
    const sigset_t *mask; /* the signals that stay blocked while waiting; NULL for no change */

    /* What ended the wait. */
    bool has_input, has_closed, was_interrupted;
} Wakeup;

/* Waits for that, for input on `fd`, or until `deadline`. Returns whether the Wakeup's descriptor
 * or a signal ended the wait. */
bool io_wait_either(Wakeup *wakeup, int fd, double deadline);
