#include "probe/stacks/relay/client.h"

#include "os/clock.h"
#include "os/io.h"
#include "probe/stacks/pids.h"
#include "probe/stacks/relay/protocol.h"
#include "probe/stacks/relay/socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define TIMEOUT 2.0 /* seconds */
#define SERVER "the 'warptop run' that started it"

struct RelayClient {
    int socket, pid;
    RelayRequest request;
    Buffer reply;
    int failure; /* of the last exchange, as an errno value */
};

RelayClient *relay_client_open(int procfs, int pid, bool native)
{
    Procfs files = {.root = procfs};
    int server = procfs_has_our_pids(&files) ? pid : 0;
    int socket = -1;
    for (int step = 0; socket < 0 && step < PIDS_MOST_ANCESTORS; step++) {
        if (!(server = pids_parent(&files, server)))
            break;
        socket = relay_socket_connect(&files, server);
    }
    RelayClient *client = socket < 0 ? NULL : malloc(sizeof *client);
    if (client)
        *client = (RelayClient){
            socket, pid, {RELAY_VERSION, pids_as_seen_by(&files, pid, server), native}};
    else if (socket >= 0)
        close(socket);
    buffer_free(&files.contents);
    return client;
}

static int receive_at_least(RelayClient *client, size_t size, double deadline)
{
    int failure = 0;
    while (!failure && client->reply.length < size)
        failure = io_wait(client->socket, deadline) ? io_read_more(client->socket, &client->reply)
                                                    : ETIMEDOUT;
    return failure;
}

static int receive_reply(RelayClient *client, double deadline)
{
    RelayHeader header;
    int failure = receive_at_least(client, sizeof header, deadline);
    if (failure)
        return failure;
    memcpy(&header, client->reply.data, sizeof header);
    if (header.version != RELAY_VERSION || header.size > RELAY_LARGEST_REPLY)
        return EPROTO;
    return receive_at_least(client, sizeof header + header.size, deadline);
}

/* A late reply is out of date, so it only shows that the server can be asked again. */
static int exchange(RelayClient *client)
{
    int failure = client->failure == ETIMEDOUT ? receive_reply(client, 0) : client->failure;
    if (failure)
        return failure;
    buffer_clear(&client->reply);
    ssize_t sent = send(client->socket, &client->request, sizeof client->request, MSG_NOSIGNAL);
    return sent == sizeof client->request ? receive_reply(client, clock_monotonic() + TIMEOUT)
                                          : EPIPE;
}

bool relay_client_read(RelayClient *client, ProcessStacks *stacks, Error *error)
{
    process_stacks_clear(stacks);
    client->failure = exchange(client);
    if (client->failure == ETIMEDOUT)
        return error_set(error, ERROR_FAILURE, SERVER " does not answer");
    if (client->failure == EPROTO) {
        error_set(error, ERROR_FAILURE, SERVER " is of another version");
        return error_add_cure(error, "Use the same warptop for both");
    }
    if (client->failure)
        return error_set(error, ERROR_FAILURE, SERVER " has closed the connection");
    if (!relay_parse_body(client->reply.data + sizeof(RelayHeader),
                          client->reply.length - sizeof(RelayHeader), stacks, error))
        return false;

    if (client->request.pid != client->pid) /* the server is in another PID namespace */
        ARRAY_EACH (thread, stacks->threads)
            thread->thread_id = thread->is_main ? client->pid : 0;
    return true;
}

bool relay_client_is_lost(const RelayClient *client)
{
    return client->failure && client->failure != ETIMEDOUT && client->failure != EPROTO;
}

void relay_client_close(RelayClient *client)
{
    if (!client)
        return;
    close(client->socket);
    buffer_free(&client->reply);
    free(client);
}
