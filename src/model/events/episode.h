/* A job or a finding, from when it was first seen until it was gone. */
#pragma once

#include "model/snapshot/keys.h"

typedef struct {
    char id[96], name[96], user[64], account[64];
    char container[96]; /* its pod's name, or else its container's */
    char gpus[48];      /* their indices on their own hosts, such as 0-3 */
    size_t gpu_count;
    bool is_lone;       /* one process that is in no job */
    ProcessKey witness; /* one of its processes */

    /* As it was last on a GPU. */
    Value memory_bytes, sm_percent;
} JobFacts;

/* Why a job or a finding is no longer there. Only with the first need anything have got better. */
typedef enum {
    END_CLEARED,
    END_JOB_ENDED,
    END_REPLACED,  /* by another about the same thing, which is no milder */
    END_RESTARTED, /* it rested on what an earlier warptop had seen, or on a GPU that this lacks */
} EndReason;

typedef struct {
    FindingKind kind;
    Severity severity;            /* the gravest that it reached */
    char message[384], cure[256]; /* its latest at that severity, without the host */
    char id[32], gpu_uuid[96], job_id[96];
    Value gpu, pid, rank;
    double missed_since; /* the uptime at which an interruption ended without it; or NaN */
} FindingFacts;

/* Times are Unix seconds. */
typedef struct {
    Key key;
    bool is_job, is_demo;
    bool from_outset; /* it was there in the first snapshot */
    char host[64];
    double since; /* when its oldest process started, or the finding's `since`; NaN if unknown */
    double first_seen, last_seen;
    double gone; /* the time of the first snapshot without it; 0 while it lasts */
    EndReason end_reason;

    /* Its start, `last_seen` and `gone` on the steady clock, from which lengths are taken. */
    double start_uptime, last_uptime, gone_uptime;

    int monitor_pid; /* of the warptop that last saw it */
    size_t seen_in;  /* the number of the latest snapshot that had it */
    Value gpu_row;   /* the index there of one of its GPUs */
    GpuKey gpu_place;
    union {
        JobFacts job;
        FindingFacts finding;
    };
} Episode;

typedef ARRAY(Episode) Episodes;

/* The earliest time at which it is known to have been there. */
static inline double episode_start(const Episode *episode)
{
    return MIN(episode->since, episode->first_seen);
}

/* Whether `gone` came soon enough after `last_seen` to stand for its end. */
bool episode_end_is_exact(const Episode *episode);

typedef struct {
    char text[96];
} JobId;

/* The job that it is, or is about, as --job takes it; or nothing. */
JobId episode_job_id(const Episode *episode);

typedef enum {
    EVENT_JOB_STARTED,
    EVENT_JOB_ENDED,
    EVENT_FINDING_BEGAN,
    EVENT_FINDING_CLEARED,
} EventKind;

typedef struct {
    EventKind kind;
    double time;
    const Episode *episode; /* lasts only while the event is being handled */
    bool is_worsening;      /* a finding that had begun already has become graver */
} Event;

typedef struct {
    void (*handle)(void *context, const Event *event);
    void *context;
} EventHandler;

const char *event_name(EventKind kind);

/* Appends one sentence, which begins with the host. */
void event_describe(Buffer *out, const Event *event);
