/* Reading a request's headers, and sending its reply. */
#pragma once

#include "base/common.h"

#define TYPE_JSON "application/json"
#define TYPE_HTML "text/html; charset=utf-8"
#define TYPE_PLAIN "text/plain; charset=utf-8"

enum {
    STATUS_UNAUTHORIZED = 401,
    STATUS_MISDIRECTED = 421
};

typedef struct evhttp_request Request;

/* NULL if it has none. */
const char *request_header(Request *request, const char *name);
bool request_accepts_gzip(Request *request);

void reply_add_header(Request *request, const char *name, const char *value);

/* With what is in the request's output buffer. */
void reply_send(Request *request, int status, const char *type);

void reply_say(Request *request, int status, const char *text);
