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

    double gpu_seconds;  /* for which it had a process on a GPU */
    Value idle_seconds;  /* the part of that without SM use */
    Value share_seconds; /* the same time, with a shared GPU's divided evenly */
    bool share_is_unknown;
    Value energy_joules; /* an estimate where it shared a GPU: split by SM use, else evenly */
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

/* One GPU's interval. */
typedef struct {
    GpuUsers users;
    size_t sharers; /* if a filter hides some, how many accounts there are in all; INDEX_NONE where
                       that is unknown, and 0 if none is hidden */
    double seconds;
    Value joules;
} GpuInterval;

/* Books it to the accounts of those who computed on the GPU. */
void accounts_charge(Accounts *accounts, AccountKind kind, GpuInterval interval);

/* `is_idle` may be unknown. */
void accounts_charge_allocation(Accounts *accounts, AccountKind kind, const Allocation *allocation,
                                double seconds, Value is_idle);

/* Maps each sharers_key to how many accounts of that kind compute on that GPU. */
void accounts_count_sharers(Index *counts, const Snapshot *snapshot);
Key sharers_key(AccountKind kind, Value gpu_index);

/* The largest first. Nothing can be charged afterwards. */
void accounts_finish(Accounts *accounts);
void accounts_free(Accounts *accounts);
