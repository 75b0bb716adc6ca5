/* Streams from servers, through libevent's HTTP client. */
#pragma once

#include "base/buffer.h"
#include "codec/token.h"

#include <netinet/in.h>

struct event_base;
struct bufferevent;

enum {
    CONNECT_SECONDS = 10
}; /* for one address */

/* A URL's addresses. Looking them up blocks, so a child does it and sends this. */
typedef struct {
    int failure; /* of getaddrinfo */
    size_t count;
    char numbers[8][INET6_ADDRSTRLEN + 16];
} Addresses;

void http_resolve(const char *url, Addresses *addresses);

/* Starts zeroed but for the first six members, and must not move while it is open. */
typedef struct {
    struct event_base *base;
    int poller; /* to which it adds its socket */
    void *poller_data;
    const char *url;
    const Token *token;
    Buffer *body; /* what arrives is appended */

    bool has_news; /* for the caller to clear */
    bool has_ended;
    int status;        /* 0 until the server has answered */
    char trouble[200]; /* the line of a status other than 200, or why there was no connection */

    Addresses addresses;
    size_t tried;
    struct evhttp_connection *connection;
    bool is_connected, awaits_output;
    double connect_by; /* monotonic; infinite once it is connected */
    int failure;
    void (*on_event)(struct bufferevent *, short, void *); /* libevent's own, while it connects */
} HttpStream;

/* NULL if it cannot be made. */
struct event_base *http_base_new(void);

/* Asks for the URL's /api/stream, at each address in turn. */
void http_stream_open(HttpStream *stream, const Addresses *addresses);

/* Lets all streams of a base take in what has arrived. Never blocks, and leaves a flood for later.
 */
void http_receive(struct event_base *base);

/* Follows http_receive for a stream that has news, whose socket was ready or whose `connect_by` has
 * come. Gives the bytes that libevent has not handed over yet.
 */
size_t http_stream_attend(HttpStream *stream);

void http_stream_close(HttpStream *stream);
