#include "serve/routes.h"

#include "serve/replies.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <strings.h>

#define PAGE_POLICY                                                                                \
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "   \
    "connect-src 'self'; base-uri 'none'; form-action 'none'"

typedef struct Route Route;

struct Route {
    const char *path;
    void (*answer)(Site *site, Request *request, const Route *route);
    bool is_public; /* it has no readings, so it needs no token */
    const char *type;
    DocumentId document;
};

static void send_document(Site *site, Request *request, const Route *route)
{
    bool packed = request_accepts_gzip(request);
    if (!documents_lend(&site->documents, route->document, packed,
                        evhttp_request_get_output_buffer(request))) {
        reply_say(request, HTTP_INTERNAL, "out of memory");
        return;
    }
    if (packed)
        reply_add_header(request, "Content-Encoding", "gzip");
    reply_send(request, HTTP_OK, route->type);
}

static void send_page(Site *site, Request *request, const Route *route)
{
    reply_add_header(request, "Content-Security-Policy", PAGE_POLICY);
    send_document(site, request, route);
}

static void send_readings(Site *site, Request *request, const Route *route)
{
    if (site->documents.hosts.count)
        send_document(site, request, route);
    else
        reply_say(request, HTTP_SERVUNAVAIL, "starting");
}

static void send_stream(Site *site, Request *request, const Route *route)
{
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD) {
        reply_send(request, HTTP_OK, route->type);
    } else if (!clients_have_room_for_stream(&site->clients)) {
        reply_say(request, HTTP_SERVUNAVAIL, "too many streams are open; poll api/snapshot");
    } else {
        reply_add_header(request, "Content-Type", route->type);
        reply_add_header(request, "X-Accel-Buffering", "no"); /* or nginx holds lines back */
        evhttp_remove_header(evhttp_request_get_input_headers(request), "Connection");
        clients_start_stream(&site->clients, request, &site->documents);
    }
}

static void send_health(Site *site, Request *request, const Route *route)
{
    (void)route;
    if (!site->documents.hosts.count)
        reply_say(request, HTTP_SERVUNAVAIL, "starting");
    else if (!snapshot_answers(&site->documents.watch->snapshot))
        reply_say(request, HTTP_SERVUNAVAIL, "stale: a GPU or host is lost or not answering");
    else
        reply_say(request, HTTP_OK, "ok");
}

static void ask_of_past(Site *site, Request *request, PastQuery query)
{
    const Archive *archive = site->options->archive;
    if (!archive) {
        reply_say(request, HTTP_NOTFOUND,
                  "this server keeps no history; start it with --history DIR");
        return;
    }
    if (archive->trouble.kind)
        text_copy(query.trouble, sizeof query.trouble, archive->trouble.problem);
    queries_ask(&site->queries, request, query);
}

static void send_past(Site *site, Request *request, const Route *route)
{
    (void)route;
    ask_of_past(site, request, (PastQuery){PAST_OVERVIEW});
}

static void send_report(Site *site, Request *request, const Route *route)
{
    (void)route;
    reply_add_header(request, "Content-Security-Policy", PAGE_POLICY);
    ask_of_past(site, request, (PastQuery){PAST_REPORT_PAGE});
}

static const Route routes[] = {
    {"/metrics", send_document, false, "text/plain; version=0.0.4; charset=utf-8",
     DOCUMENT_METRICS},
    {"/api/snapshot", send_readings, false, TYPE_JSON, DOCUMENT_SNAPSHOT},
    {"/api/jobs", send_readings, false, TYPE_JSON, DOCUMENT_JOBS},
    {"/api/history", send_readings, false, TYPE_JSON, DOCUMENT_HISTORY},
    {"/api/stream", send_stream, false, "application/x-ndjson"},
    {"/api/past", send_past},
    {"/api/report", send_report},
    {"/healthz", send_health, true},
    {"/", send_page, true, TYPE_HTML, DOCUMENT_PAGE},
};

static const Route *route_at(const char *path)
{
    TABLE_EACH (route, routes)
        if (text_equal(route->path, *path ? path : "/"))
            return route;
    return NULL;
}

static const Route *find_route(const char *path, const char *prefix)
{
    const Route *route = route_at(path);
    if (route || !prefix)
        return route;
    const char *start = prefix + strspn(prefix, "/");
    size_t length = strlen(start);
    while (length && start[length - 1] == '/')
        length--;
    return *path == '/' && strncmp(path + 1, start, length) == 0 ? route_at(path + 1 + length)
                                                                 : NULL;
}

/* Otherwise any web page could read a loopback server, by pointing its own name at 127.0.0.1. */
static bool is_addressed_to_us(const ServerOptions *options, Request *request)
{
    const char *host = request_header(request, "Host");
    return !(options->listener.is_loopback || options->allowed_hosts) || !host ||
           host_header_is_trusted(host, options->allowed_hosts);
}

/* A hub that stands in front may want Authorization for itself, so the page uses another header. */
static bool has_token(const Token *token, Request *request)
{
    const char *bearer = request_header(request, "Authorization");
    const char *own = request_header(request, "X-Warptop-Token");
    return !token->text[0] || (own && token_matches(token, own)) ||
           (bearer && strncasecmp(bearer, "Bearer ", 7) == 0 &&
            token_matches(token, bearer + 7 + strspn(bearer + 7, " ")));
}

void routes_answer(Request *request, void *context)
{
    Site *site = context;
    clients_note_request(&site->clients, request);
    reply_add_header(request, "Cache-Control", "no-store");
    reply_add_header(request, "X-Content-Type-Options", "nosniff");

    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const Route *route = find_route(path ? path : "", site->options->prefix);
    if (!(evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD))) {
        reply_add_header(request, "Allow", "GET, HEAD");
        reply_add_header(request, "Connection", "close");
        reply_say(request, HTTP_BADMETHOD, "this server is read-only");
    } else if (!is_addressed_to_us(site->options, request)) {
        reply_say(request, STATUS_MISDIRECTED,
                  "this server does not answer to that host name; start it with --allow-host NAME");
    } else if (!route) {
        reply_say(request, HTTP_NOTFOUND,
                  "there is no such page; try /, /metrics or /api/snapshot");
    } else if (!route->is_public && !has_token(&site->options->token, request)) {
        reply_add_header(request, "WWW-Authenticate", "Bearer realm=\"warptop\"");
        reply_say(request, STATUS_UNAUTHORIZED,
                  "this needs the header 'Authorization: Bearer TOKEN'");
    } else {
        route->answer(site, request, route);
    }
}
