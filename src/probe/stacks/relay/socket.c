#include "probe/stacks/relay/socket.h"

#include "os/clock.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME "/warptop-stacks-"

enum {
    MOST_DESCRIPTORS = 128 /* looked at in one process; a launcher can have thousands */
};

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int bind_and_delete(int listener, const char *folder)
{
    struct sockaddr_un address = {AF_UNIX};
    text_format(address.sun_path, sizeof address.sun_path, "%s" NAME "%d-%.9f", folder, getpid(),
                clock_monotonic());
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0)
        return -1;
    int file = open(address.sun_path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    unlink(address.sun_path);
    return file;
}

bool relay_socket_listen(int *listener, int *file)
{
    static const char *const folders[] = {"/dev/shm", "/tmp"};
    *listener = open_socket();
    *file = -1;
    TABLE_EACH (folder, folders)
        if (*listener >= 0 && *file < 0)
            *file = bind_and_delete(*listener, *folder);
    if (*file >= 0 && listen(*listener, SOMAXCONN) == 0)
        return true;
    if (*file >= 0)
        close(*file);
    if (*listener >= 0)
        close(*listener);
    *listener = *file = -1;
    return false;
}

static int open_servers_file(Procfs *procfs, int pid)
{
    char path[48];
    text_format(path, sizeof path, "%d/fd", pid);
    DIR *listing = procfs_list(procfs, path);
    if (!listing)
        return -1;
    int file = -1;
    for (int fd, seen = 0; file < 0 && seen < MOST_DESCRIPTORS && procfs_next_number(listing, &fd);
         seen++) {
        char target[128];
        text_format(path, sizeof path, "%d/fd/%d", pid, fd);
        if (procfs_read_link(procfs, path, target, sizeof target) && strstr(target, NAME))
            file = openat(procfs->root, path, O_PATH | O_CLOEXEC);
    }
    closedir(listing);
    return file;
}

int relay_socket_connect(Procfs *procfs, int pid)
{
    int file = open_servers_file(procfs, pid);
    if (file < 0)
        return -1;
    struct sockaddr_un address = {AF_UNIX};
    text_format(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    int connection = open_socket();
    if (connection >= 0 && (connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
                            relay_socket_peer(connection) != pid)) {
        close(connection);
        connection = -1;
    }
    close(file);
    return connection;
}

int relay_socket_peer(int socket)
{
    struct ucred peer;
    bool known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0;
    return known && peer.uid == geteuid() ? peer.pid : -1;
}
