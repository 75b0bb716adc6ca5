#include "serve/server.h"

#include "os/clock.h"
#include "serve/routes.h"

#include <event2/event.h>
#include <event2/http.h>
#include <signal.h>
#include <unistd.h>

enum {
    MOST_HEADER_BYTES = 32 << 10 /* a hub's cookies can be large */
};

typedef struct {
    Site site;
    Watch *watch;
    struct event_base *base;
    struct event *source_event;
    Error *error;
} Server;

/* The source's descriptor may be another after each step, so its event is set up anew. */
static void step_source(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Server *server = context;
    SourceEvent event = watch_step(server->watch, server->error);
    if (event == SOURCE_SNAPSHOT)
        clients_feed_streams(&server->site.clients, &server->site.documents);
    if (event == SOURCE_FAILED) {
        event_base_loopbreak(server->base);
        return;
    }

    const Source *source = server->watch->source;
    int milliseconds = clock_milliseconds_until(MIN(source->wake_at, clock_monotonic() + 60));
    event_assign(server->source_event, server->base, source->fd, source->fd >= 0 ? EV_READ : 0,
                 step_source, server);
    event_add(server->source_event,
              &(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000L});
}

static void stop(evutil_socket_t number, short what, void *base)
{
    (void)number;
    (void)what;
    event_base_loopbreak(base);
}

/* The history may have been recorded with other options, and these hold for it too. Those that
 * choose GPUs and pids are left out, as their numbers need not have meant the same then. */
static PastSettings past_settings(const Server *server)
{
    const ServerOptions *options = server->site.options;
    const Filter *filter = &server->watch->filter;
    return (PastSettings){
        options->archive ? options->archive->folder : NULL,
        {.users = filter->users, .jobs = filter->jobs, .ignored = filter->ignored},
        options->shows_commands,
        server->watch->source->demand.interval,
    };
}

static void serve(Server *server, struct evhttp *http)
{
    const ServerOptions *options = server->site.options;
    documents_attach(&server->site.documents);
    for (size_t i = 0; i < options->sink_count; i++)
        watch_add_sink(server->watch, options->sinks[i]);
    server->site.queries = (Queries){server->base, &server->site.clients, past_settings(server)};
    evhttp_set_max_headers_size(http, MOST_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_allowed_methods(http, UINT16_MAX); /* so that the refusal is ours, and a 405 */
    evhttp_set_gencb(http, routes_answer, &server->site);
    clients_attach(&server->site.clients, http, MOST_HEADER_BYTES);

    struct event *endings[] = {evsignal_new(server->base, SIGINT, stop, server->base),
                               evsignal_new(server->base, SIGTERM, stop, server->base)};
    TABLE_EACH (ending, endings)
        if (*ending)
            event_add(*ending, NULL);
    options->announce(options, options->context);
    event_active(server->source_event, EV_TIMEOUT, 0);
    event_base_dispatch(server->base);
    TABLE_EACH (ending, endings)
        if (*ending)
            event_free(*ending);
}

bool server_run(Watch *watch, const ServerOptions *options, Error *error)
{
    Server server = {{options, {watch, options}}, watch, event_base_new(), .error = error};
    struct evhttp *http = server.base ? evhttp_new(server.base) : NULL;
    server.source_event = http ? evtimer_new(server.base, step_source, &server) : NULL;
    if (server.source_event && evhttp_accept_socket(http, options->listener.socket) == 0) {
        serve(&server, http);
    } else {
        close(options->listener.socket);
        error_set(error, ERROR_FAILURE, "cannot start the server");
    }

    if (server.source_event)
        event_free(server.source_event);
    if (http)
        evhttp_free(http);
    queries_free(&server.site.queries);
    clients_free(&server.site.clients);
    if (server.base)
        event_base_free(server.base);
    documents_free(&server.site.documents);
    return !error->kind;
}
