/* Decides what a request gets. docs/serve.md lists the routes. */
#pragma once

#include "serve/clients.h"

typedef struct {
    const ServerOptions *options;
    Documents documents;
    Clients clients;
} Site;

/* A callback for evhttp, whose context is the site. */
void routes_answer(struct evhttp_request *request, void *context);
