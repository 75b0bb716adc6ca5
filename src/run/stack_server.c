#include "run/stack_server.h"

#include "os/io.h"
#include "probe/stacks/direct.h"
#include "probe/stacks/pids.h"
#include "probe/stacks/relay/protocol.h"
#include "probe/stacks/relay/socket.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 512
};

static atomic_int connection_count;

/* It is about one process, the one that its first request names. */
typedef struct {
    int socket;
    Procfs procfs;
    RelayRequest first;
    DirectReader *reader;
    ProcessStacks stacks;
    Buffer reply;
} Connection;

static bool is_descendant(Procfs *procfs, int pid)
{
    for (int step = 0; pid > 0 && step < PIDS_MOST_ANCESTORS; step++)
        if ((pid = pids_parent(procfs, pid)) == getpid())
            return true;
    return false;
}

static bool read_stacks(Connection *connection, RelayRequest request, Error *error)
{
    if (request.version != RELAY_VERSION ||
        memcmp(&request, &connection->first, sizeof request) != 0)
        return error_set(error, ERROR_FAILURE, "'warptop run' does not understand the request");
    if (!procfs_has_our_pids(&connection->procfs))
        return error_set(error, ERROR_FAILURE, "'warptop run' has the /proc of another namespace");
    if (!is_descendant(&connection->procfs, request.pid))
        return error_set(error, ERROR_FAILURE, "it has ended, or 'warptop run' did not start it");
    if (!connection->reader)
        connection->reader =
            direct_reader_open(connection->procfs.root, request.pid, request.native);
    if (!connection->reader)
        return error_out_of_memory(error);
    bool ok = direct_reader_read(connection->reader, &connection->stacks, error);
    if (request.native)
        kill(getpid(), SIGCHLD);
    return ok;
}

static bool answer(Connection *connection, RelayRequest request)
{
    Buffer *reply = &connection->reply;
    Error error = {0};
    if (read_stacks(connection, request, &error))
        relay_write_stacks(reply, &connection->stacks);
    else
        relay_write_failure(reply, &error);
    return !reply->failed && io_send_all(connection->socket, reply->data, reply->length) == 0;
}

static void *serve(void *socket)
{
    Connection connection = {(int)(intptr_t)socket};
    procfs_open(&connection.procfs, "/proc");
    RelayRequest request;
    while (recv(connection.socket, &request, sizeof request, MSG_WAITALL) == sizeof request) {
        if (!connection.first.version)
            connection.first = request;
        if (!answer(&connection, request))
            break;
    }
    direct_reader_close(connection.reader);
    process_stacks_free(&connection.stacks);
    buffer_free(&connection.reply);
    procfs_close(&connection.procfs);
    close(connection.socket);
    connection_count--;
    return NULL;
}

static bool start_thread(int socket)
{
    pthread_t thread;
    void *argument = (void *)(intptr_t)socket; // NOLINT(performance-no-int-to-ptr)
    if (connection_count >= MOST_CONNECTIONS || pthread_create(&thread, NULL, serve, argument) != 0)
        return false;
    connection_count++;
    pthread_detach(thread);
    return true;
}

void stack_server_start(StackServer *server)
{
    if (!relay_socket_listen(&server->listener, &server->file))
        return;
    fcntl(server->listener, F_SETOWN, getpid());
    fcntl(server->listener, F_SETSIG, SIGCHLD);
    fcntl(server->listener, F_SETFL, O_ASYNC | O_NONBLOCK);
}

void stack_server_accept(StackServer *server)
{
    for (int socket; (socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        io_allow_most_descriptors(); /* the command has started, and keeps its limit */
        if (relay_socket_peer(socket) < 0 || !start_thread(socket))
            close(socket);
    }
}

void stack_server_stop(StackServer *server)
{
    if (server->listener >= 0) {
        close(server->file);
        close(server->listener);
    }
    *server = (StackServer){-1, -1};
}
