/* Where snapshots come from. Views cannot tell one kind of source from another. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/snapshot/demand.h"
#include "model/snapshot/snapshot.h"

typedef enum {
    SOURCE_WAITING,  /* nothing yet */
    SOURCE_STARTING, /* nothing yet, and the driver is taking its time to start */
    SOURCE_BACKLOG,  /* a snapshot from the past, for history and findings but not for show */
    SOURCE_SNAPSHOT,
    SOURCE_ENDED,  /* a recording has no more, unless it is steered elsewhere */
    SOURCE_FAILED, /* the error is set, and the source is of no more use */
} SourceEvent;

typedef struct Source Source;

/* Snapshots of one moment, one for each host. */
typedef struct {
    Snapshot *items;
    size_t count;
} Hosts;

/* What a view has on show. */
typedef struct {
    MetricGroups groups;
    ExtraRows rows;
    int pcie_gpu; /* as in Demand */
    int host;     /* the position of the one whose rows these are; negative for none */
} Shown;

/* Where a source that can be steered has got to. Positions are seconds from its start. */
typedef struct {
    double start_time;      /* Unix seconds */
    double position;        /* of the snapshot on show */
    double position_before; /* of the one before that, however long ago */
    double speed;
    bool at_end;
    bool is_following; /* there, a file that is still being written */

    /* While it is travelling, snapshots pass as backlog, even if the view is paused. */
    bool travelling;
    double target; /* infinite while it looks for a finding */
} PlayState;

/* All but the first two are NULL for a source that cannot do that. */
typedef struct {
    /* Never blocks. Call it when `fd` has input or `wake_at` has come; more often does no harm.
     * The snapshot is touched only when the event says that there is one. */
    SourceEvent (*step)(Source *source, Snapshot *snapshot, Error *error);
    void (*close)(Source *source);

    /* For processes that are live and local. */
    bool (*send_signal)(Source *source, const Process *process, int signal, Error *error);
    bool (*read_environment)(Source *source, const Process *process, Buffer *entries, Error *error);

    /* See source_follow_stacks. */
    void (*follow_stacks)(Source *source, size_t host, const PidList *pids);

    /* Takes the place of what source_show usually does. */
    void (*show)(Source *source, Shown shown);

    /* Seconds until a host that is down is tried again; 0 while it is being tried. */
    double (*retry_seconds)(const Source *source, size_t host);

    /* Goes to the first snapshot at or after a position, or to the last. With an infinite one it
     * stops at the next in which a finding begins. */
    void (*go_to)(Source *source, double position);
    void (*set_speed)(Source *source, double speed);
} SourceMethods;

/* Others may read its members, and change them only through the functions below. */
struct Source {
    const SourceMethods *methods;
    Demand demand;
    int fd; /* negative when there is none to wait on */

    /* Monotonic. */
    double wake_at;
    double due_at; /* of the next snapshot */

    bool brings_findings;  /* its snapshots come with their jobs and findings */
    Hosts hosts;           /* those that its snapshot merges, each filtered already; or none */
    const PlayState *play; /* NULL unless it can be steered */
};

/* Sets a demand's two timeouts, from the seconds that the user gave or else from 0. */
void source_set_timeouts(Demand *demand, double given, bool is_one_snapshot);

/* Reads this machine through a sampler process, which it forks: the caller must have no threads. */
Source *source_open_local(Demand demand, Error *error);

/* The same for a caller that may have threads: the sampler is the warptop program, spawned with the
 * environment as it is now. It grants no requests, as reading an environment takes a fork. */
Source *source_open_spawned(Demand demand, Error *error);

/* What that program then does. It returns only if it was started in some other way. */
void source_be_sampler(void);

/* This machine's traced processes and nothing else, for when there is no driver to read. */
Source *source_open_traces(Demand demand, Error *error);

/* A made-up machine. */
Source *source_open_demo(Demand demand, Error *error);

/* These hold from the next snapshot on. The second asks for one at once if more is wanted. */
void source_set_demand(Source *source, Demand demand);
void source_show(Source *source, Shown shown);

/* Replaces the processes whose stacks are sampled, with their descendants', while GROUP_STACKS is
 * demanded. `host` is a position among the hosts, and otherwise 0. Some sources have no stacks. */
void source_follow_stacks(Source *source, size_t host, const PidList *pids);

/* Moves the next snapshot to a monotonic time. */
void source_schedule(Source *source, double due_at);

/* Moves it to now. */
void source_hurry(Source *source);

/* The rank that a launcher gave this very process; -1 if none did. */
int source_own_rank(void);

bool source_process_is_running(int pid);

/* For implementations: moves `due_at` on by an interval, without drift and without a burst. */
void source_advance(Source *source, double now);
