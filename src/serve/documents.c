#include "serve/documents.h"

#include "codec/json.h"
#include "codec/snapshot_json.h"
#include "model/commands/secrets.h"
#include "serve/gzip.h"

#include <event2/buffer.h>

enum {
    HISTORY_POINTS = 300
};

/* It lives until the server and the last connection that is sending it have let go. */
typedef struct Body {
    Buffer bytes;
    size_t holders;
} Body;

static void release_body(const void *data, size_t size, void *context)
{
    (void)data;
    (void)size;
    Body *body = context;
    if (body && !--body->holders) {
        buffer_free(&body->bytes);
        free(body);
    }
}

static void forget_bodies(Documents *documents, DocumentId from)
{
    for (DocumentId id = from; id < DOCUMENT_COUNT; id++) {
        TABLE_EACH (body, documents->bodies[id]) {
            release_body(NULL, 0, *body);
            *body = NULL;
        }
    }
}

static bool extend_histories(Documents *documents, double interval)
{
    const Retention unmerged = {HISTORY_POINTS * interval, HISTORY_POINTS};
    double now = documents->watch->snapshot.uptime;
    for (size_t i = 0; i < documents->hosts.count; i++) {
        if (i == documents->histories.count &&
            !ARRAY_ADD(documents->histories, (History){unmerged, .gpus_only = true}))
            return false;
        history_add(&documents->histories.items[i], &documents->hosts.items[i], now, now, interval);
    }
    return true;
}

static bool renew(void *context, Watch *watch, Error *error)
{
    Documents *documents = context;
    Snapshot *whole = &watch->snapshot;
    forget_bodies(documents, DOCUMENT_PAGE + 1);
    documents->samples++;
    documents->stale_samples += !snapshot_answers(whole);
    documents->hosts = watch_hosts(watch);
    if (watch_names_hosts(watch))
        secrets_prepare_for_others(whole, documents->options->shows_commands);

    for (size_t i = 0; i < documents->hosts.count; i++) {
        Snapshot *host = &documents->hosts.items[i];
        host->interval = host->interval > 0 ? host->interval : watch->source->demand.interval;
        secrets_prepare_for_others(host, documents->options->shows_commands);
    }
    return extend_histories(documents, watch->source->demand.interval) ||
           error_out_of_memory(error);
}

void documents_attach(Documents *documents)
{
    watch_add_sink(documents->watch, (Sink){renew, documents, .wants_backlog = true});
}

/* One file, so that it works under any path, with or without a final slash. */
static void write_page(Buffer *out, const Documents *documents)
{
    (void)documents;
    static const unsigned char markup[] = {
#include "live.html.inc"
    };
    static const unsigned char style[] = {
#include "live.css.inc"
    };
    static const unsigned char script[] = {
#include "live_draw.js.inc"

#include "past_draw.js.inc"

#include "live.js.inc"

#include "past.js.inc"
    };
    buffer_add(out, markup, sizeof markup);
    buffer_printf(out, "<style>\n%.*s</style>\n<script type=\"module\">\n%.*s</script>\n",
                  (int)sizeof style, style, (int)sizeof script, script);
}

static void write_metrics(Buffer *out, const Documents *documents)
{
    const Snapshot *whole = &documents->watch->snapshot;
    MetricsInput input = {
        documents->hosts.items,
        documents->hosts.count,
        whole,
        watch_names_hosts(documents->watch),
        documents->options->version,
        documents->samples,
        documents->stale_samples,
        documents->hosts.count ? value_number(whole->time) : value_unknown(VALUE_NONE),
    };
    metrics_write(out, &input, &documents->options->metrics);
}

static void write_snapshot(Buffer *out, const Documents *documents)
{
    if (watch_names_hosts(documents->watch))
        snapshot_json_write_array(out, documents->hosts.items, documents->hosts.count);
    else
        snapshot_json_write(out, documents->hosts.items);
}

static void write_jobs(Buffer *out, const Documents *documents)
{
    snapshot_json_write_jobs(out, &documents->watch->snapshot);
}

static void write_track(Buffer *out, const Watch *watch, const Snapshot *host, const Gpu *gpu,
                        const Track *track)
{
    double interval = watch->source->demand.interval;
    json_open(out, '{');
    json_field(out, "host", UNIT_TEXT, host->host.name);
    json_field(out, "gpu", UNIT_ID, gpu->index);
    for (Trend trend = 0; trend <= TREND_POWER; trend++) {
        json_key(out, trend_gpu_metric(trend)->key);
        json_open(out, '[');
        for (int age = HISTORY_POINTS; age-- > 0;) {
            double at = watch->snapshot.uptime - (age ? age + 0.5 : 0) * interval;
            json_number(out, track_mean_at(track, trend, at), 0);
        }
        json_close(out, ']');
    }
    json_close(out, '}');
}

static void write_history(Buffer *out, const Documents *documents)
{
    json_open(out, '{');
    json_pair(out, "source", origin_name(documents->watch->snapshot.origin));
    json_key(out, "interval_seconds");
    json_number(out, documents->watch->source->demand.interval, 6);
    json_field(out, "has_past", UNIT_BOOLEAN, value_number(documents->options->archive != NULL));
    json_key(out, "gpus");
    json_open(out, '[');
    for (size_t i = 0; i < documents->histories.count; i++) {
        ARRAY_EACH (gpu, documents->hosts.items[i].gpus) {
            const Track *track = history_of_gpu(&documents->histories.items[i], gpu);
            if (track)
                write_track(out, documents->watch, &documents->hosts.items[i], gpu, track);
        }
    }
    json_close(out, ']');
    json_close(out, '}');
    buffer_add_char(out, '\n');
}

static Body *body_of(Documents *documents, DocumentId id, bool packed)
{
    static void (*const writers[])(Buffer *, const Documents *) = {
        [DOCUMENT_PAGE] = write_page,         [DOCUMENT_METRICS] = write_metrics,
        [DOCUMENT_SNAPSHOT] = write_snapshot, [DOCUMENT_JOBS] = write_jobs,
        [DOCUMENT_HISTORY] = write_history,
    };
    Body **body = &documents->bodies[id][packed];
    const Body *plain = packed ? body_of(documents, id, false) : NULL;
    if (!*body && (plain || !packed) && (*body = calloc(1, sizeof **body))) {
        (*body)->holders = 1;
        if (plain)
            gzip_pack(&(*body)->bytes, &plain->bytes);
        else
            writers[id](&(*body)->bytes, documents);
    }
    return *body && !(*body)->bytes.failed ? *body : NULL;
}

bool documents_lend(Documents *documents, DocumentId id, bool packed, struct evbuffer *out)
{
    Body *body = body_of(documents, id, packed);
    if (!body ||
        evbuffer_add_reference(out, body->bytes.data, body->bytes.length, release_body, body))
        return false;
    body->holders++;
    return true;
}

void documents_free(Documents *documents)
{
    forget_bodies(documents, DOCUMENT_PAGE);
    ARRAY_EACH (history, documents->histories)
        history_free(history);
    ARRAY_FREE(documents->histories);
}
