#include "serve/clients.h"

#include "os/clock.h"
#include "os/io.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <sys/socket.h>

enum {
    MOST_CLIENTS = 512,
    SPARE_DESCRIPTORS = 32,
    FIRST_REQUEST_SECONDS = 10,
    EXCHANGE_SECONDS = 30, /* to take a reply or a snapshot, and to send the next request */
    DEFERRED_SECONDS = 600,
    MOST_WRITTEN_AT_ONCE = 1 << 20,
};

typedef struct Client {
    Clients *clients;
    struct bufferevent *channel;
    struct evhttp_connection *connection; /* NULL until it is adopted */
    struct event *deadline;
    struct evhttp_request *stream; /* the endless reply, if it asked for one */
    double active_at;

    struct evhttp_request *deferred;
    struct event *readable; /* while a request is deferred, since libevent then does not read */
    Abandoned *abandoned;
    void *context;
} Client;

/* libevent bounds a request's headers, but not a chunk's size line, nor what follows it. */
static void watch_input(struct evbuffer *input, const struct evbuffer_cb_info *change,
                        void *context)
{
    Client *client = context;
    if (change->n_added && evbuffer_get_length(input) > client->clients->most_input_bytes)
        event_active(client->deadline, EV_TIMEOUT, 0);
}

static void forget(Client *client)
{
    ARRAY_KEEP(other, client->clients->all, *other != client);
    if (client->readable)
        event_free(client->readable);
    event_free(client->deadline);
    free(client);
}

static void note_closing(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    Client *client = context;
    if (client->deferred)
        client->abandoned(client->context);

    /* libevent has left such a request to us, and ending its reply frees it. */
    struct evhttp_request *unanswered = client->stream ? client->stream : client->deferred;
    if (unanswered && !evhttp_request_get_connection(unanswered))
        evhttp_send_reply_end(unanswered);
    evbuffer_remove_cb(bufferevent_get_input(client->channel), watch_input, client);
    forget(client);
}

static void allow(Client *client, int seconds)
{
    client->active_at = clock_monotonic();
    event_add(client->deadline, &(struct timeval){seconds, 0});
}

/* A newcomer is never turned away. It takes the place of whoever has been quiet for the longest. */
static void make_room(const Clients *clients)
{
    size_t count = 0;
    const Client *quietest = NULL;
    ARRAY_EACH (slot, clients->all) {
        const Client *client = *slot;
        count += client->connection != NULL;
        if (client->connection && !client->stream && !client->deferred &&
            (!quietest || client->active_at < quietest->active_at))
            quietest = client;
    }
    if (count >= clients->most && quietest)
        evhttp_connection_free(quietest->connection);
}

/* libevent 2.1 shows a connection only once its request is whole, which a slow client's never is.
 * So the connection is found through the callback argument of its bufferevent, which libevent has
 * set by now. */
static void adopt(Client *client)
{
    void *connection = NULL;
    bufferevent_getcb(client->channel, NULL, NULL, NULL, &connection);
    bufferevent_decref(client->channel);
    if (!connection) {
        forget(client);
        return;
    }
    make_room(client->clients);
    client->connection = connection;
    evhttp_connection_set_closecb(connection, note_closing, client);
    evbuffer_add_cb(bufferevent_get_input(client->channel), watch_input, client);
    allow(client, FIRST_REQUEST_SECONDS);
}

static void meet_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Client *client = context;
    if (client->connection)
        evhttp_connection_free(client->connection);
    else
        adopt(client);
}

static struct bufferevent *greet(struct event_base *base, void *context)
{
    Clients *clients = context;
    struct bufferevent *channel = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    Client *client = channel ? calloc(1, sizeof *client) : NULL;
    struct event *deadline = client ? evtimer_new(base, meet_deadline, client) : NULL;
    if (!deadline || !ARRAY_ADD(clients->all, client)) {
        if (deadline)
            event_free(deadline);
        free(client);
        return channel;
    }
    *client = (Client){clients, channel, .deadline = deadline};
    bufferevent_incref(channel);
    bufferevent_set_max_single_write(channel, MOST_WRITTEN_AT_ONCE);
    event_active(deadline, EV_TIMEOUT, 0);
    return channel;
}

void clients_attach(Clients *clients, struct evhttp *http, size_t most_header_bytes)
{
    size_t descriptors = MAX(io_allow_most_descriptors(), 2 * (size_t)SPARE_DESCRIPTORS);
    clients->most = MIN((descriptors - SPARE_DESCRIPTORS) / 2, MOST_CLIENTS);
    clients->most_input_bytes = 2 * most_header_bytes;
    evhttp_set_bevcb(http, greet, clients);
}

static Client *client_of(const Clients *clients, struct evhttp_request *request)
{
    ARRAY_EACH (client, clients->all)
        if ((*client)->connection == evhttp_request_get_connection(request))
            return *client;
    return NULL;
}

void clients_note_request(Clients *clients, struct evhttp_request *request)
{
    Client *client = client_of(clients, request);
    if (client)
        allow(client, EXCHANGE_SECONDS);
}

static void check_presence(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    char next_request;
    if (recv(fd, &next_request, 1, MSG_PEEK) <= 0)
        evhttp_connection_free(((Client *)context)->connection);
}

bool clients_defer(Clients *clients, struct evhttp_request *request, Abandoned *abandoned,
                   void *context)
{
    Client *client = client_of(clients, request);
    if (client && !client->readable)
        client->readable =
            event_new(bufferevent_get_base(client->channel), bufferevent_getfd(client->channel),
                      EV_READ, check_presence, client);
    if (!client || !client->readable || event_add(client->readable, NULL) != 0)
        return false;
    client->deferred = request;
    client->abandoned = abandoned;
    client->context = context;
    allow(client, DEFERRED_SECONDS);
    return true;
}

void clients_resume(Clients *clients, struct evhttp_request *request)
{
    Client *client = client_of(clients, request);
    if (client && client->deferred) {
        event_del(client->readable);
        client->deferred = NULL;
        allow(client, EXCHANGE_SECONDS);
    }
}

bool clients_have_room_for_stream(const Clients *clients)
{
    size_t streams = 0;
    ARRAY_EACH (client, clients->all)
        streams += (*client)->stream != NULL;
    return streams < clients->most / 4;
}

static void note_taken(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    event_del(((Client *)context)->deadline);
}

static void feed(Client *client, Documents *documents)
{
    struct evbuffer *line = evbuffer_new();
    if (line && documents_lend(documents, DOCUMENT_SNAPSHOT, false, line)) {
        evhttp_send_reply_chunk_with_cb(client->stream, line, note_taken, client);
        allow(client, EXCHANGE_SECONDS);
    }
    if (line)
        evbuffer_free(line);
}

void clients_start_stream(Clients *clients, struct evhttp_request *request, Documents *documents)
{
    Client *client = client_of(clients, request);
    if (!client) {
        evhttp_send_error(request, HTTP_INTERNAL, NULL);
        return;
    }
    client->stream = request;
    event_del(client->deadline);
    evhttp_send_reply_start(request, HTTP_OK, "OK");
    if (documents->hosts.count)
        feed(client, documents);
}

void clients_feed_streams(Clients *clients, Documents *documents)
{
    ARRAY_EACH (client, clients->all)
        if ((*client)->stream && !evtimer_pending((*client)->deadline, NULL))
            feed(*client, documents);
}

void clients_free(Clients *clients)
{
    ARRAY_EACH (client, clients->all) { /* those that came too late to be adopted */
        bufferevent_decref((*client)->channel);
        event_free((*client)->deadline);
        free(*client);
    }
    ARRAY_FREE(clients->all);
}
