/* The connection to one host: its latest snapshot, or why there is none, and when to try again. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "source/remote/connect.h"
#include "source/remote/http.h"

/* Starts zeroed but for the first four members, and never moves. Times are monotonic. */
typedef struct {
    const HostEntry *host;
    const ConnectSettings *settings;
    int poller;              /* in which it keeps its socket with itself as the data */
    struct event_base *base; /* for a host that is reached by plain HTTP */

    bool is_open;
    HttpStream *stream; /* which takes over from such a host's child */

    Child child;
    ExtraRows extras;      /* that it was opened with */
    bool sends_stacks;     /* the same */
    bool lacks_stacks;     /* its warptop is too old for them */
    uint64_t followed;     /* a hash of the pids that it was last sent */
    Buffer inbox;          /* the start of a line */
    size_t searched;       /* of its bytes, which hold no newline */
    int status;            /* of HTTP; 0 for none */
    bool remark_is_reason; /* it needs no explaining */
    Buffer fresh, good;  /* the newest line that has not been parsed, and the last that was fine */
    Buffer machine;      /* its GPUs' UUIDs and its own name; empty until they are known */
    char remark[200];    /* the last line that was no snapshot */
    size_t remark_bytes; /* of all such lines since the last snapshot */
    char trouble[400];   /* why it is down, until a snapshot comes; else empty */
    double opened_at, heard_at, retry_at, backoff;
    double unreachable_since; /* Unix seconds; 0 while it answers */
    double interval;          /* that the host says it sends at */
} Connection;

void connection_open(Connection *connection, const Demand *demand, double now);

bool connection_can_send_stacks(const Connection *connection);

/* Does nothing unless it was opened with GROUP_STACKS. */
void connection_follow_stacks(Connection *connection, const PidList *pids);

/* Its socket is ready. Takes in what a child has sent. Never blocks, and leaves a flood for later.
 */
void connection_receive(Connection *connection, double now);

/* The same after http_receive. */
void connection_attend_stream(Connection *connection, double now);

/* Gives up on a host that has been silent for too long. Returns when to call it again. */
double connection_check_silence(Connection *connection, double now);

/* Whether it has nothing to wait for: a snapshot has come since connection_describe, or it is down.
 */
bool connection_is_settled(const Connection *connection);

/* Replaces the snapshot with the host's latest. False if there is no current one; the snapshot
 * then has the host's state and the reason. */
bool connection_describe(Connection *connection, Snapshot *snapshot, double now);

/* Takes the host for down, because the other connection already reaches its machine. */
void connection_mark_duplicate(Connection *connection, const Connection *other, double now);

void connection_close(Connection *connection);
void connection_free(Connection *connection);
