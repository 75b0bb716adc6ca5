#include "source/remote/http.h"

#include "codec/hosts/list.h"

#include "base/format.h"
#include "os/clock.h"
#include "os/poller.h"
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/http_struct.h>
#include <limits.h>
#include <math.h>
#include <netdb.h>
#include <unistd.h>

enum {
    MOST_HEADER_BYTES = 64 << 10,
    LONGEST_PASS_MICROSECONDS = 20000
};

typedef struct {
    char authority[HOST_TARGET_SIZE], name[HOST_TARGET_SIZE];
    const char *path;
    int port;
} Url;

static Url split(const char *text)
{
    const char *start = text_after(text, "://");
    Url url = {.path = start + strcspn(start, "/"), .port = 80};
    text_copy_span(url.authority, sizeof url.authority, (Span){start, (size_t)(url.path - start)});
    bool in_brackets = *start == '[';
    Span name = {url.authority + in_brackets,
                 strcspn(url.authority + in_brackets, in_brackets ? "]" : ":")};
    text_copy_span(url.name, sizeof url.name, name);
    const char *port = text_after(name.start + name.length, ":");
    if (port && !parse_index(span_of(port), &url.port))
        url.port = INT_MAX;
    return url;
}

void http_resolve(const char *url, Addresses *addresses)
{
    struct addrinfo *found = NULL;
    *addresses = (Addresses){
        getaddrinfo(split(url).name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found)};
    for (; found && addresses->count < COUNT_OF(addresses->numbers); found = found->ai_next)
        addresses->count +=
            !getnameinfo(found->ai_addr, found->ai_addrlen, addresses->numbers[addresses->count],
                         sizeof addresses->numbers[0], NULL, 0, NI_NUMERICHOST);
}

static int on_headers(struct evhttp_request *request, void *context)
{
    HttpStream *stream = context;
    stream->status = evhttp_request_get_response_code(request);
    evhttp_remove_header(request->input_headers,
                         "Connection"); /* or a proxy's "keep-alive" would mean no body */
    if (stream->status == HTTP_OK)
        return 0;
    text_format(stream->trouble, sizeof stream->trouble, "HTTP/%d.%d %d %s", request->major,
                request->minor, stream->status, evhttp_request_get_response_code_line(request));
    return -1;
}

static void on_body(struct evhttp_request *request, void *context)
{
    HttpStream *stream = context;
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    size_t size = evbuffer_get_length(input);
    char *room = buffer_reserve(stream->body, size);
    if (room && evbuffer_remove(input, room, size) > 0)
        buffer_commit(stream->body, size);
    stream->has_news = true;
}

static void on_error(enum evhttp_request_error error, void *context)
{
    HttpStream *stream = context;
    if (error == EVREQ_HTTP_INVALID_HEADER && !stream->status)
        text_copy(stream->trouble, sizeof stream->trouble, "its reply is not HTTP");
}

static void on_end(struct evhttp_request *request, void *context)
{
    (void)request;
    HttpStream *stream = context;
    stream->has_news = stream->has_ended = true;
}

/* The client does not say why a connection failed, so the socket's own event is looked at first. */
static void on_connect(struct bufferevent *socket, short what, void *context)
{
    HttpStream *stream = context;
    stream->failure = errno;
    stream->is_connected = what & BEV_EVENT_CONNECTED;
    stream->connect_by = INFINITY;
    bufferevent_setcb(socket, NULL, NULL, stream->on_event, stream->connection);
    stream->on_event(socket, what, stream->connection);
}

static void watch_socket(HttpStream *stream, bool for_output)
{
    int fd = bufferevent_getfd(evhttp_connection_get_bufferevent(stream->connection));
    stream->awaits_output = for_output;
    poller_watch(stream->poller, fd, for_output, stream->poller_data);
}

static bool send_request(HttpStream *stream, const Url *url, const char *address)
{
    http_stream_close(stream);
    stream->has_ended = false;
    stream->connect_by = clock_monotonic() + CONNECT_SECONDS;
    if (url->port <= UINT16_MAX)
        stream->connection =
            evhttp_connection_base_new(stream->base, NULL, address, (uint16_t)url->port);
    struct evhttp_request *request = stream->connection ? evhttp_request_new(on_end, stream) : NULL;
    if (!request)
        return false;
    evhttp_connection_set_timeout(stream->connection,
                                  INT_MAX); /* silence is the caller's to judge */
    evhttp_connection_set_max_headers_size(stream->connection, MOST_HEADER_BYTES);
    evhttp_request_set_header_cb(request, on_headers);
    evhttp_request_set_error_cb(request, on_error);
    evhttp_request_set_chunked_cb(request, on_body);
    request->major = 1; /* and minor 0, whose answer comes without chunks */

    char text[sizeof(Token) + HOST_TARGET_SIZE];
    evhttp_add_header(request->output_headers, "Host", url->authority);
    text_format(text, sizeof text, "Bearer %s", stream->token->text);
    if (stream->token->text[0])
        evhttp_add_header(request->output_headers, "Authorization", text);
    text_format(text, sizeof text, "%s/api/stream", url->path);
    if (evhttp_make_request(stream->connection, request, EVHTTP_REQ_GET, text) != 0 ||
        stream->has_ended)
        return false;

    struct bufferevent *socket = evhttp_connection_get_bufferevent(stream->connection);
    bufferevent_getcb(socket, NULL, NULL, &stream->on_event, NULL);
    bufferevent_setcb(socket, NULL, NULL, on_connect, stream);
    watch_socket(stream, true);
    return true;
}

/* A connect that fails at once gives no event, and libevent loses its errno. So it is repeated. */
static int failure_at_once(const char *address, int port)
{
    struct addrinfo *found;
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (port > UINT16_MAX || getaddrinfo(address, format_fixed(port, 0).text, &hints, &found))
        return EINVAL;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int failure = fd < 0 || connect(fd, found->ai_addr, found->ai_addrlen) != 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    freeaddrinfo(found);
    return failure && failure != EINPROGRESS ? failure : ECONNREFUSED;
}

static void try_next_address(HttpStream *stream)
{
    Url url = split(stream->url);
    while (stream->tried < stream->addresses.count) {
        const char *address = stream->addresses.numbers[stream->tried++];
        if (send_request(stream, &url, address))
            return;
        stream->failure = failure_at_once(address, url.port);
    }
    if (stream->addresses.failure)
        text_format(stream->trouble, sizeof stream->trouble, "cannot find %s: %s", url.name,
                    gai_strerror(stream->addresses.failure));
    else
        text_format(stream->trouble, sizeof stream->trouble, "cannot connect to port %d: %s",
                    url.port, strerror(stream->failure));
    stream->has_news = stream->has_ended = true;
}

static void ignore_warning(int severity, const char *message)
{
    (void)severity;
    (void)message;
}

struct event_base *http_base_new(void)
{
    event_set_log_callback(ignore_warning); /* which would be written over the live view */
    return event_base_new();
}

void http_stream_open(HttpStream *stream, const Addresses *addresses)
{
    stream->addresses = *addresses;
    try_next_address(stream);
}

static void end_pass(evutil_socket_t fd, short what, void *base)
{
    (void)fd;
    (void)what;
    event_base_loopbreak(base);
}

void http_receive(struct event_base *base)
{
    struct event *limit = evtimer_new(base, end_pass, base);
    if (!limit)
        return;
    evtimer_add(limit, &(struct timeval){.tv_usec = LONGEST_PASS_MICROSECONDS});
    event_base_loop(base, EVLOOP_NONBLOCK);
    event_free(limit);
}

size_t http_stream_attend(HttpStream *stream)
{
    bool is_overdue = !stream->has_ended && clock_monotonic() >= stream->connect_by;
    if (is_overdue)
        stream->failure = ETIMEDOUT;
    if (is_overdue || (stream->has_ended && !stream->is_connected && !stream->trouble[0]))
        try_next_address(stream);
    if (stream->has_ended)
        return 0;
    struct bufferevent *socket = evhttp_connection_get_bufferevent(stream->connection);
    if (stream->awaits_output && stream->is_connected &&
        !evbuffer_get_length(bufferevent_get_output(socket)))
        watch_socket(stream, false);
    return evbuffer_get_length(bufferevent_get_input(socket));
}

/* Closing the socket takes it out of the poller. */
void http_stream_close(HttpStream *stream)
{
    if (stream->connection)
        evhttp_connection_free(stream->connection);
    stream->connection = NULL;
}
