#include "serve/replies.h"

#include "base/format.h"
#include "base/text.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <stdlib.h>

const char *request_header(Request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

void reply_add_header(Request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

/* libevent 2.1 would send the body in answer to HEAD too. */
void reply_send(Request *request, int status, const char *type)
{
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    size_t length = evbuffer_get_length(body);
    reply_add_header(request, "Content-Type", type);
    reply_add_header(request, "Content-Length", format_fixed((double)length, 0).text);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(body, length);
    evhttp_send_reply(request, status, status == STATUS_MISDIRECTED ? "Misdirected Request" : NULL,
                      NULL);
}

void reply_say(Request *request, int status, const char *text)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", text);
    reply_send(request, status, TYPE_PLAIN);
}

bool request_accepts_gzip(Request *request)
{
    const char *codings = request_header(request, "Accept-Encoding");
    const char *rest = codings ? text_after(codings, "gzip") : NULL;
    const char *weight = rest ? text_after(rest, "q=") : NULL;
    return rest && !(weight && weight < rest + strcspn(rest, ",") && strtod(weight, NULL) == 0);
}
