#include "source/remote/connect.h"

#include "base/format.h"
#include "os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CONNECT_SECONDS = 10,
    RECEIVE_STEP = 1024
};

typedef struct {
    const HostEntry *host;
    const ConnectSettings *settings;
    const Demand *demand;
} Call;

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
} Descriptor;

static void become(int socket, const char *const *argv)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(socket, fd);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[0], (char *const *)argv);
    dprintf(socket, "cannot run %s: %s\n", argv[0], strerror(errno));
}

/* The destination is one argument after "--", so it is neither an option nor shell text. */
static void run_ssh(int socket, const void *argument)
{
    const Call *call = argument;
    const char *program = call->settings->remote_command;
    Buffer remote = {0};
    buffer_printf(&remote, "%s stream --interval %s%s%s", program ? program : "warptop",
                  format_decimal(call->demand->interval, 6).text,
                  call->demand->rows & ROWS_ANCESTORS ? " --tree" : "",
                  call->demand->rows & ROWS_DESCENDANTS ? " --all" : "");

    const char *own_ssh = call->settings->ssh_command;
    Buffer script = {0};
    buffer_printf(&script, "%s \"$@\"", own_ssh ? own_ssh : "");
    char timeout[32];
    text_format(timeout, sizeof timeout, "-oConnectTimeout=%d", CONNECT_SECONDS);
    const char *argv[] = {
        "/bin/sh",
        "-c",
        buffer_text(&script),
        "ssh",
        "-Tx",
        "-oBatchMode=yes",
        "-oClearAllForwardings=yes",
        "-oControlMaster=no", /* others must not come to depend on what we will kill */
        "-oRemoteCommand=none",
        timeout,
        "--",
        call->host->target,
        buffer_text(&remote),
        NULL};
    become(socket, own_ssh ? argv : argv + 3);
}

/* curl reads the token's header from its stdin, as arguments are there for all to see. */
static void run_curl(int socket, const void *argument)
{
    const Call *call = argument;
    char url[HOST_TARGET_SIZE + 16];
    text_format(url, sizeof url, "%s/api/stream", call->host->target);
    become(socket, (const char *[]){"curl", "--silent", "--show-error", "--fail", "--no-buffer",
                                    "--globoff", "--header", "@-", "--url", url, NULL});
}

static void add_authorization(Buffer *out, const ConnectSettings *settings)
{
    if (settings->token.text[0])
        buffer_printf(out, "Authorization: Bearer %s\r\n", settings->token.text);
}

/* Tries each of the host's addresses. Gives -1 after complaining on `report`. */
static int connect_to(Span authority, int report)
{
    char host[HOST_TARGET_SIZE];
    text_copy_span(host, sizeof host, authority);
    char *name = host + (*host == '[');
    char *after_name = name + strcspn(name, *host == '[' ? "]" : ":");
    const char *port = text_after(after_name, ":");
    *after_name = '\0';

    struct addrinfo *addresses;
    int code = getaddrinfo(name, port ? port : "80", &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                           &addresses);
    if (code) {
        dprintf(report, "cannot find %s: %s\n", name, gai_strerror(code));
        return -1;
    }
    int failure = 0;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        struct timeval limit = {CONNECT_SECONDS, 0};
        int fd = socket(address->ai_family, SOCK_STREAM, 0);
        if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
            connect(fd, address->ai_addr, address->ai_addrlen) == 0)
            return fd;
        failure = errno == EINPROGRESS ? ETIMEDOUT : errno;
    }
    dprintf(report, "cannot connect to port %s: %s\n", port ? port : "80", strerror(failure));
    return -1;
}

/* The answer to HTTP/1.0 comes without chunks, so it is a few lines and then the snapshots. */
static void run_http(int socket, const void *argument)
{
    const Call *call = argument;
    const char *start = text_after(call->host->target, "://");
    Span authority = {start, strcspn(start, "/")};
    int connection = connect_to(authority, socket);
    if (connection < 0)
        return;
    Buffer request = {0};
    buffer_printf(&request, "GET %s/api/stream HTTP/1.0\r\nHost: %.*s\r\n",
                  start + authority.length, (int)authority.length, start);
    add_authorization(&request, call->settings);
    buffer_add_text(&request, "\r\n");
    io_send_all(connection, request.data, request.length); /* a failure shows when reading */
    fcntl(connection, F_SETFL, O_NONBLOCK);

    Descriptor descriptor;
    memset(&descriptor, 0, sizeof descriptor);
    descriptor.header.cmsg_len = CMSG_LEN(sizeof connection);
    descriptor.header.cmsg_level = SOL_SOCKET;
    descriptor.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&descriptor.header), &connection, sizeof connection);
    sendmsg(socket,
            &(struct msghdr){.msg_iov = &(struct iovec){"\n", 1},
                             .msg_iovlen = 1,
                             .msg_control = &descriptor,
                             .msg_controllen = sizeof descriptor},
            MSG_NOSIGNAL);
}

int connect_start(Child *child, const HostEntry *host, const ConnectSettings *settings,
                  const Demand *demand)
{
    static ChildMain *const runs[] = {
        [REACH_SSH] = run_ssh, [REACH_HTTP] = run_http, [REACH_HTTPS] = run_curl};
    int failure = child_start(child, runs[host->reach], &(Call){host, settings, demand});
    if (failure)
        return failure;
    Buffer input = {0};
    if (host->reach == REACH_HTTPS)
        add_authorization(&input, settings);
    io_send_all(child->socket, input.data, input.length);
    shutdown(child->socket, SHUT_WR);
    buffer_free(&input);
    return 0;
}

int connect_receive(const Child *child, Buffer *inbox, int *connection)
{
    Descriptor descriptor;
    struct iovec room = {buffer_reserve(inbox, RECEIVE_STEP), RECEIVE_STEP};
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = &descriptor,
                             .msg_controllen = sizeof descriptor};
    ssize_t count = room.iov_base ? recvmsg(child->socket, &message, MSG_CMSG_CLOEXEC) : 0;
    if (count <= 0)
        return count ? errno : EPIPE;
    buffer_commit(inbox, (size_t)count);
    if (CMSG_FIRSTHDR(&message))
        memcpy(connection, CMSG_DATA(&descriptor.header), sizeof *connection);
    return 0;
}
