/* The HTTP server. It answers from the latest snapshot, so no request ever waits for a source. */
#pragma once

#include "codec/token.h"
#include "serve/listener.h"
#include "store/archive.h"
#include "view/prometheus/metrics.h"
#include "watch/watch.h"

typedef struct ServerOptions {
    Listener listener;         /* taken over */
    const char *prefix;        /* a path that requests may start with; or NULL */
    const char *allowed_hosts; /* with commas between them; or NULL */
    Token token;
    bool shows_commands;
    MetricsOptions metrics;
    const char *version;
    const Archive *archive; /* whose past is served; or NULL */

    /* They get each snapshot as it is served, without what is withheld. */
    Sink sinks[2];
    size_t sink_count;

    /* Called once requests and signals will be answered. */
    void (*announce)(const struct ServerOptions *options, const void *context);
    const void *context;
} ServerOptions;

/* Serves until SIGINT or SIGTERM. False if the source fails before its first snapshot. */
bool server_run(Watch *watch, const ServerOptions *options, Error *error);
