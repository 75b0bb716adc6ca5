/* Where snapshots come from. Views cannot tell one kind of source from another. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/snapshot/demand.h"
#include "model/snapshot/snapshot.h"

/* Seconds that the driver is given, unless the user says otherwise. */
#define ONE_SHOT_TIMEOUT 5.0
#define ROUND_TIMEOUT 1.0
#define START_TIMEOUT 30.0 /* without persistence mode, each GPU takes up to 3 s to attach */

typedef enum {
    SOURCE_WAITING,  /* nothing yet */
    SOURCE_STARTING, /* nothing yet, and the driver is taking its time to start */
    SOURCE_BACKLOG,  /* a snapshot from the past, for history and findings but not for show */
    SOURCE_SNAPSHOT,
    SOURCE_ENDED,  /* a recording has no more, unless it is steered elsewhere */
    SOURCE_FAILED, /* the error is set, and the source is of no more use */
} SourceEvent;

typedef struct Source Source;

typedef struct {
    /* Never blocks. Call it when `fd` has input or `wake_at` has come; more often does no harm.
     * The snapshot is touched only when the event says that there is one. */
    SourceEvent (*step)(Source *source, Snapshot *snapshot, Error *error);
    void (*close)(Source *source);

    /* NULL for a source whose processes are not live and local. */
    bool (*send_signal)(Source *source, const Process *process, int signal, Error *error);
    bool (*read_environment)(Source *source, const Process *process, Buffer *entries, Error *error);
} SourceMethods;

struct Source {
    const SourceMethods *methods;
    Demand demand;        /* the consumer may change it at any time */
    int fd;               /* negative when there is none to wait on */
    double wake_at;       /* monotonic */
    double due_at;        /* of the next snapshot */
    bool brings_findings; /* its snapshots come with their jobs and findings */
};

/* Reads this machine through a sampler process, which it forks: the caller must have no threads.
 * After `start_timeout` seconds, a driver that is still starting counts as not answering. */
Source *source_open_local(Demand demand, double start_timeout, Error *error);

/* The same for a caller that may have threads: the sampler is the warptop program, spawned with the
 * environment as it is now. It grants no requests, as reading an environment takes a fork. */
Source *source_open_spawned(Demand demand, double start_timeout, Error *error);

/* What that program then does. It returns only if it was started in some other way. */
void source_be_sampler(void);

/* A made-up machine. */
Source *source_open_demo(Demand demand, Error *error);

/* Asks for the next snapshot now, as after a change of demand. */
void source_hurry(Source *source);

/* The rank that a launcher gave this very process; -1 if none did. */
int source_own_rank(void);

bool source_process_is_running(int pid);

/* For implementations: moves `due_at` on by an interval, without drift and without a burst. */
void source_advance(Source *source, double now);
