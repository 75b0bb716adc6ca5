/* The open connections, and the limits that keep any of them from holding up the others. */
#pragma once

#include "serve/documents.h"

struct evhttp;
struct evhttp_request;

/* A zeroed one is ready for clients_attach. */
typedef struct {
    ARRAY(struct Client *) all;
    size_t most, most_input_bytes;
} Clients;

void clients_attach(Clients *clients, struct evhttp *http, size_t most_header_bytes);

/* Gives a client, whose request has come whole, time to take the reply and to send another. */
void clients_note_request(Clients *clients, struct evhttp_request *request);

typedef void Abandoned(void *context);

/* For a reply that takes time. If the client goes first, the function is called, and the request
 * must not be used again. Otherwise call clients_resume before replying. False if it cannot wait.
 */
bool clients_defer(Clients *clients, struct evhttp_request *request, Abandoned *abandoned,
                   void *context);
void clients_resume(Clients *clients, struct evhttp_request *request);

bool clients_have_room_for_stream(const Clients *clients);

/* Starts an endless reply of a snapshot a line. */
void clients_start_stream(Clients *clients, struct evhttp_request *request, Documents *documents);

/* One that has not yet taken the last snapshot goes without this one. */
void clients_feed_streams(Clients *clients, Documents *documents);

/* After evhttp_free. */
void clients_free(Clients *clients);
