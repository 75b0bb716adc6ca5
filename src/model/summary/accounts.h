/* GPU time and energy per user, per job, or per account of a scheduler's. */
#pragma once

#include "model/snapshot/keys.h"

enum {
    ACCOUNTS_USUAL_MOST = 2000
};

typedef enum {
    ACCOUNT_OF_USER,
    ACCOUNT_OF_JOB,
    ACCOUNT_OF_PROJECT, /* what Slurm calls an account */
    ACCOUNT_KIND_COUNT
} AccountKind;

/* Times are added over the GPUs. */
typedef struct {
    JobKey key; /* but for a job's, it has only the name, as `user` */
    char name[96];

    /* Only for a job. */
    char user[64], title[96], project[64];
    char host[64];    /* among several, the only one on which its id holds */
    bool shares_name; /* with another job; set by accounts_finish */

    double gpu_seconds;    /* for which it had a process on a GPU */
    Value idle_seconds;    /* the part of that without SM use */
    Value share_seconds;   /* the same time, with a shared GPU's divided evenly */
    bool share_is_unknown; /* and so is its part of the energy */
    Value energy_joules;   /* an estimate where it shared a GPU: split by SM use, else evenly */
    Value allocated_seconds, allocated_idle_seconds; /* unknown unless an allocation was seen */
} Account;

/* A zeroed one is ready to use. Past its limit, the smallest join one called "(others)". */
typedef struct {
    size_t most;    /* 0 for the usual */
    size_t at_once; /* the most that the snapshot at hand can charge */
    ARRAY(Account) list;
    Index index;
    Index joined;    /* the keys that jobs would have on each host, where they span hosts instead */
    Index occupants; /* of the GPU at hand; kept for its memory */
} Accounts;

/* A process on one of a summary's GPUs. */
typedef struct {
    size_t gpu;
    const Process *process;
} GpuUser;

typedef ARRAY(GpuUser) GpuUsers;

/* All who compute on one GPU. */
typedef struct {
    size_t accounts[ACCOUNT_KIND_COUNT];
    double sm_percent; /* NaN if any of it is unknown */
} Sharers;

/* Those of each GPU, as noted before a filter hides some. A zeroed one is ready to use. */
typedef struct {
    ARRAY(Sharers) gpus;
    Index index;
} Sharing;

/* One GPU's interval. */
typedef struct {
    GpuUsers users;
    double seconds;
    Value joules;
    bool has_others;        /* who compute on it, and are not among the users */
    const Sharers *sharers; /* with those others; NULL where they are unknown */
} GpuInterval;

/* Books it to the accounts of those who computed on the GPU. */
void accounts_charge(Accounts *accounts, AccountKind kind, GpuInterval interval);

/* `is_idle` may be unknown. */
void accounts_charge_allocation(Accounts *accounts, AccountKind kind, const Allocation *allocation,
                                double seconds, Value is_idle);

void sharing_count(Sharing *sharing, const Snapshot *snapshot);
const Sharers *sharing_of(const Sharing *sharing, Value gpu_index); /* may be NULL */
void sharing_free(Sharing *sharing);

/* The largest first. Nothing can be charged afterwards. */
void accounts_finish(Accounts *accounts);
void accounts_free(Accounts *accounts);
