/* What a source and its sampler say to each other over their socket.
 *
 * The source sends a Request, and the sampler answers each with one message, after any number of
 * MESSAGE_WORKING. A message is a MessageHeader and its payload. Both ends are the same build on
 * the same machine, and nothing here is ever stored. A sampler that was spawned, and so might be of
 * another build, first sends its Greeting. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot/demand.h"
#include "model/snapshot/snapshot.h"

enum {
    MOST_FOLLOWED = 1024
};

/* That many pids follow it, whose stacks are to be sampled. */
typedef struct {
    Demand demand;
    size_t followed_count;
} Request;

typedef enum {
    MESSAGE_SNAPSHOT,
    MESSAGE_STARTING, /* the driver has not finished starting; ask again */
    MESSAGE_WORKING,  /* the driver is slow but answering; wait as long again */
    MESSAGE_FAILED,   /* the payload is an Error, and the sampler exits */
} MessageKind;

typedef struct {
    MessageKind kind;
    uint32_t payload_size;
} MessageHeader;

/* "warptop", the version, and a hash of all that the layout of messages depends on. */
typedef struct {
    char text[64];
} Greeting;

Greeting protocol_greeting(void);

/* Appends the metrics of the snapshot's groups. Jobs and findings are the receiver's to derive. */
void protocol_write_snapshot(Buffer *payload, const Snapshot *snapshot);

/* Replaces the snapshot's contents, cleaning every text. False if the payload is malformed. */
bool protocol_read_snapshot(Span payload, Snapshot *snapshot);
