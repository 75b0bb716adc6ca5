/* Requests about the past, waiting for the worker processes that answer them. */
#pragma once

#include "os/child.h"
#include "serve/clients.h"
#include "serve/past/worker.h"
#include "serve/replies.h"

enum {
    /* The first answers for overviews, and keeps what it has read. The others make reports. */
    PAST_WORKER_COUNT = 3
};

typedef struct {
    struct Queries *queries;
    Child child;
    struct event *readable;
    struct Asked *asked; /* what it is working on, or NULL */
    Buffer answer;
} PastWorker;

/* Starts zeroed but for the first three members, and must not move. Workers start when needed. */
typedef struct Queries {
    struct event_base *base;
    Clients *clients;
    PastSettings settings;
    PastWorker workers[PAST_WORKER_COUNT];
    ARRAY(struct Asked *) waiting;
} Queries;

/* Completes the query from the request's parameters, and sees to the reply. */
void queries_ask(Queries *queries, Request *request, PastQuery query);

/* After evhttp_free. */
void queries_free(Queries *queries);
