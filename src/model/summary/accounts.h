/* GPU time and energy per user or per job. */
#pragma once

#include "model/snapshot/keys.h"

enum {
    ACCOUNTS_MOST = 2000
};

typedef struct {
    JobKey key; /* a user's has only the user */
    char name[96], user[64];
    char host[64];       /* among several, the only one on which its id holds */
    bool shares_name;    /* with another job; set by accounts_sort */
    double gpu_seconds;  /* for which it had a process on a GPU, added over the GPUs */
    Value idle_seconds;  /* the part of that without SM use */
    Value energy_joules; /* an estimate where it shared a GPU: split by SM use, else evenly */
} Account;

/* A zeroed one is ready to use. Past its limit, the smallest account joins one called "(others)".
 */
typedef struct {
    ARRAY(Account) list;
    Index index;
    Index joined; /* the keys that jobs would have on each host, where they span hosts instead */
} Accounts;

/* A process on one of a summary's GPUs. */
typedef struct {
    size_t gpu;
    const Process *process;
} GpuUser;

typedef ARRAY(GpuUser) GpuUsers;
typedef enum {
    ACCOUNT_OF_USER,
    ACCOUNT_OF_JOB
} AccountKind;

/* Books one GPU's interval to the accounts of those who computed on it. */
void accounts_charge(Accounts *accounts, AccountKind kind, GpuUsers users, double seconds,
                     Value joules);

/* The largest first. Nothing can be charged afterwards. */
void accounts_sort(Accounts *accounts);
void accounts_free(Accounts *accounts);
