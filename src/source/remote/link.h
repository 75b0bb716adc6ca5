/* The connection to one host: its latest snapshot, or why there is none, and when to try again. */
#pragma once

#include "model/snapshot/snapshot.h"
#include "source/remote/dial.h"

/* Starts zeroed but for the first four members. Times are monotonic. */
typedef struct {
    const HostEntry *host;
    const DialSettings *settings;
    int poller; /* an epoll set, in which the link keeps `fd` with itself as the data */
    int fd;     /* negative while it is not connected */

    Child child;
    MetricGroups extras; /* that it was dialled with */
    Buffer inbox;        /* the start of a line */
    Buffer fresh, good;  /* the newest line that has not been parsed, and the last that was fine */
    Buffer machine;      /* its GPUs' UUIDs and its own name; empty until they are known */
    char remark[200];    /* the last line that was no snapshot */
    size_t remark_bytes; /* of all such lines since the last snapshot */
    char trouble[400];   /* why it is down, until a snapshot comes; else empty */
    double dialled_at, heard_at, retry_at, backoff;
    double unreachable_since; /* Unix seconds; 0 while it answers */
    double interval;          /* that the host says it sends at */
} Link;

void link_dial(Link *link, const Demand *demand, double now);

/* Takes in what has arrived. Never blocks, and leaves a flood for later. */
void link_receive(Link *link, double now);

/* Gives up on a host that has been silent for too long. Returns when to call it again. */
double link_check_silence(Link *link, double now);

/* Whether it has nothing to wait for: a snapshot has come since link_describe, or it is down. */
bool link_is_settled(const Link *link);

/* Replaces the snapshot with the host's latest. False if there is no current one; the snapshot
 * then has the host's state and the reason. */
bool link_describe(Link *link, Snapshot *snapshot, double now);

/* Takes the host for down, because the other link already reaches its machine. */
void link_give_way(Link *link, const Link *other, double now);

void link_hang_up(Link *link);
void link_free(Link *link);
