/* What the server can send. Each is made at most once for a snapshot, however many ask for it. */
#pragma once

#include "model/past/history.h"
#include "serve/server.h"

struct evbuffer;

typedef enum {
    DOCUMENT_PAGE,
    DOCUMENT_METRICS,
    DOCUMENT_SNAPSHOT,
    DOCUMENT_JOBS,
    DOCUMENT_HISTORY,
    DOCUMENT_COUNT
} DocumentId;

/* Starts zeroed but for the first two. */
typedef struct {
    Watch *watch;
    const ServerOptions *options;
    Hosts hosts;              /* none until the first snapshot */
    ARRAY(History) histories; /* of those hosts, by uptime */
    double samples, stale_samples;
    struct Body *bodies[DOCUMENT_COUNT][2]; /* plain and packed; NULL until they are asked for */
} Documents;

/* From now on it takes in each snapshot of its watch, and removes what must not be served. */
void documents_attach(Documents *documents);

/* Lends a document's bytes, as gzip if `packed`, for as long as `out` needs them. False when memory
 * runs out. */
bool documents_lend(Documents *documents, DocumentId id, bool packed, struct evbuffer *out);

void documents_free(Documents *documents);
