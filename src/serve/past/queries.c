#include "serve/past/queries.h"

#include "base/utf8.h"
#include "os/clock.h"
#include "os/io.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#define USUAL_SECONDS 3600.0

enum {
    MOST_WAITING = 16
};

typedef struct Asked {
    Queries *queries;
    Request *request; /* NULL once its client has gone */
    PastQuery query;
} Asked;

static void stop_worker(PastWorker *worker)
{
    if (worker->readable)
        event_free(worker->readable);
    worker->readable = NULL;
    child_stop(&worker->child);
    child_reap_soon(&worker->child);
    buffer_free(&worker->answer);
}

/* Takes the body from the worker's answer, or else says that there is none. */
static void finish(PastWorker *worker, const PastReply *reply)
{
    Request *request = worker->asked->request;
    const PastQuery *query = &worker->asked->query;
    if (request)
        clients_resume(worker->queries->clients, request);
    if (request && !reply) {
        reply_say(request, HTTP_INTERNAL, "the process that reads the history has failed");
    } else if (request) {
        bool is_ok = reply->status == HTTP_OK;
        evbuffer_add(evhttp_request_get_output_buffer(request), worker->answer.data + sizeof *reply,
                     reply->length);
        if (is_ok && query->wants_gzip)
            reply_add_header(request, "Content-Encoding", "gzip");
        reply_send(request, reply->status,
                   !is_ok                            ? TYPE_PLAIN
                   : query->kind == PAST_REPORT_PAGE ? TYPE_HTML
                                                     : TYPE_JSON);
    }
    free(worker->asked);
    worker->asked = NULL;
    buffer_free(&worker->answer);
}

static void hand_out(Queries *queries);

static void read_answer(evutil_socket_t socket, short what, void *context)
{
    (void)what;
    PastWorker *worker = context;
    int failure = io_read_more(socket, &worker->answer);
    PastReply reply = {.length = SIZE_MAX};
    if (worker->answer.length >= sizeof reply)
        memcpy(&reply, worker->answer.data, sizeof reply);
    if (failure && failure != EAGAIN && failure != EINTR) {
        stop_worker(worker);
        if (worker->asked)
            finish(worker, NULL);
    } else if (worker->asked && reply.status &&
               worker->answer.length - sizeof reply >= reply.length) {
        finish(worker, &reply);
    }
    hand_out(worker->queries);
}

static bool start_worker(Queries *queries, PastWorker *worker)
{
    if (!child_reap(&worker->child) || /* one that is stuck on a disk is not replaced */
        child_start(&worker->child, past_worker_run, &queries->settings) != 0)
        return false;
    worker->readable =
        event_new(queries->base, worker->child.socket, EV_READ | EV_PERSIST, read_answer, worker);
    return worker->readable && event_add(worker->readable, NULL) == 0;
}

static Asked *take_waiting(Queries *queries, bool is_overview)
{
    Asked *found = NULL;
    ARRAY_EACH (asked, queries->waiting)
        if (!found && ((*asked)->query.kind == PAST_OVERVIEW) == is_overview)
            found = *asked;
    ARRAY_KEEP(asked, queries->waiting, *asked != found);
    return found;
}

static void hand_out(Queries *queries)
{
    TABLE_EACH (worker, queries->workers) {
        worker->queries = queries;
        while (!worker->asked &&
               (worker->asked = take_waiting(queries, worker == queries->workers))) {
            if ((worker->readable || start_worker(queries, worker)) &&
                io_send_all(worker->child.socket, &worker->asked->query, sizeof(PastQuery)) == 0)
                break;
            stop_worker(worker);
            finish(worker, NULL);
        }
    }
}

/* A report that nobody waits for is given up. An overview is soon done, and is of use later. */
static void abandon(void *context)
{
    Asked *asked = context;
    Queries *queries = asked->queries;
    asked->request = NULL;
    TABLE_EACH (worker, queries->workers) {
        if (worker->asked != asked)
            continue;
        if (asked->query.kind != PAST_OVERVIEW)
            child_interrupt(&worker->child); /* and read_answer then finds it gone */
        return;
    }
    ARRAY_KEEP(other, queries->waiting, *other != asked);
    free(asked);
}

static void copy_parameter(char *field, size_t size, const struct evkeyvalq *parameters,
                           const char *name)
{
    const char *text = evhttp_find_header(parameters, name);
    if (text)
        utf8_clean(field, size, text, strlen(text));
}

static bool read_parameters(Request *request, PastQuery *query)
{
    struct evkeyvalq parameters;
    const char *text = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    bool ok = evhttp_parse_query_str(text ? text : "", &parameters) == 0;
    const char *since = evhttp_find_header(&parameters, "since");
    const char *until = evhttp_find_header(&parameters, "until");
    const char *format = evhttp_find_header(&parameters, "format");
    double now = clock_unix();
    TimeRange *range = &query->range;
    range->until = now;
    ok = ok && (!until || time_parse(until, now, &range->until));
    range->since = MAX(range->until - USUAL_SECONDS, 1);
    ok = ok && (!since || time_parse(since, now, &range->since)) && range->since < range->until;

    copy_parameter(query->host, sizeof query->host, &parameters, "host");
    copy_parameter(query->job, sizeof query->job, &parameters, "job");
    copy_parameter(query->user, sizeof query->user, &parameters, "user");
    if (query->kind == PAST_REPORT_PAGE && format && text_equal(format, "json"))
        query->kind = PAST_REPORT_JSON;
    query->wants_gzip = request_accepts_gzip(request);
    evhttp_clear_headers(&parameters);
    return ok;
}

void queries_ask(Queries *queries, Request *request, PastQuery query)
{
    if (!read_parameters(request, &query)) {
        reply_say(request, HTTP_BADREQUEST,
                  "since and until are times, in that order, such as " TIME_EXAMPLES);
        return;
    }
    Asked *asked = queries->waiting.count < MOST_WAITING ? malloc(sizeof *asked) : NULL;
    if (!asked || !clients_defer(queries->clients, request, abandon, asked) ||
        !ARRAY_ADD(queries->waiting, asked)) {
        free(asked);
        clients_resume(queries->clients, request);
        reply_say(request, HTTP_SERVUNAVAIL, "too many requests about the past are waiting");
        return;
    }
    *asked = (Asked){queries, request, query};
    hand_out(queries);
}

void queries_free(Queries *queries)
{
    TABLE_EACH (worker, queries->workers) {
        stop_worker(worker);
        free(worker->asked);
    }
    ARRAY_EACH (asked, queries->waiting)
        free(*asked);
    ARRAY_FREE(queries->waiting);
}
