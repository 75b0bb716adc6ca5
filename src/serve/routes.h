/* Decides what a request gets. docs/serve.md lists the routes. */
#pragma once

#include "serve/clients.h"
#include "serve/past/queries.h"

typedef struct {
    const ServerOptions *options;
    Documents documents;
    Clients clients;
    Queries queries;
} Site;

/* A callback for evhttp, whose context is the site. */
void routes_answer(struct evhttp_request *request, void *context);
