/* The processes that read the history, so that the server itself never does. Each takes a PastQuery
 * from its socket, and answers with a PastReply and its body. */
#pragma once

#include "base/times.h"
#include "model/select/filter.h"

typedef struct {
    const char *folder;
    Filter filter;
    bool shows_commands;
    double interval;
} PastSettings;

typedef enum {
    PAST_OVERVIEW,
    PAST_REPORT_PAGE,
    PAST_REPORT_JSON,
} PastKind;

/* Empty texts choose all. */
typedef struct {
    PastKind kind;
    TimeRange range; /* both ends are given */
    char host[256], job[256], user[256];
    char trouble[256]; /* why the history is not being written, for the overview to tell */
    bool wants_gzip;
} PastQuery;

typedef struct {
    int status; /* HTTP's; with any but 200 the body is a sentence, and is not packed */
    size_t length;
} PastReply;

/* A ChildMain, whose argument is the settings. */
void past_worker_run(int socket, const void *settings);

/* Leaves of a recorded snapshot what the server would show of a live one. */
void past_withhold(const PastSettings *settings, Snapshot *snapshot);
